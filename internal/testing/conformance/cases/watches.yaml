# Watches of agents and of formulas.
steps:
  - call: upsert
    args:
      - {id: "1", at: [5, 0, 5], faction: red, profile: soldier}
      - {id: "18446744073709551615", at: [8, 0, 9], faction: blue, profile: soldier}
  - call: watch
    args:
      - {id: "18446744073709551614", agent: "1", radius: 10, who: enemies, visible: true, cone: 180, count: 4, linger_ms: 0, margin: 0}
      - {id: "9007199254740993", faction: red, at: [50, 0, 15], formula: threat(enemies), above: 0.5}
      - {id: "3", faction: red, at: [1, 0, 1], formula: "threat("}
    want: {accepted: 2, errors: [{row: 2, code: bad_formula}]}
  - call: poll_events
    want: {tick: "?it > 0", events: [{kind: enter, watch: "18446744073709551614", agent: "18446744073709551615", value: 5, tick: "?it > 0"}]}
  - {call: poll_events, want: {events: []}, vary: [stale]}

  - {call: upsert, args: [{id: "18446744073709551615", at: [50, 0, 15], faction: blue, profile: soldier}]}
  - call: poll_events
    until: true
    want:
      stale: {}
      events:
        - {kind: enter, watch: "9007199254740993", agent: "0", value: "?it > 0.5"}
        - {kind: leave, watch: "18446744073709551614", agent: "18446744073709551615"}

  # A watch whose agent is gone has a fault, until it is back.
  - {call: remove, args: ["1"]}
  - {call: poll_events, until: true, want: {events: [{kind: fault, watch: "18446744073709551614", error: {code: unknown_agent}}]}}
  - {call: upsert, args: [{id: "1", at: [5, 0, 5], faction: red, profile: soldier}]}
  - {call: poll_events, until: true, want: {events: [{kind: clear, watch: "18446744073709551614"}]}}

  - {call: unwatch, args: ["9007199254740993", "4"]}
  - {call: poll_events, want: {events: [{kind: leave, watch: "9007199254740993"}]}}
