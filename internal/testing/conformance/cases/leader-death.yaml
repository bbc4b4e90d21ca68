# The leader's process is killed, and with it the pathfinder that has the watches. Nothing is lost or told twice.
cluster: {lease: 700ms}
steps:
  - call: upsert
    args:
      - {id: "1", at: [5, 0, 5], faction: red, profile: soldier}
      - {id: "18446744073709551615", at: [6, 0, 25], faction: blue, profile: soldier}
  - {call: order, args: [{id: "1", kind: stop}]}
  - {call: poll_frame, args: {}, want: {movers: [{id: "1"}]}}
  - {call: watch, args: [{id: "1", at: [5, 0, 25], radius: 3}]}
  - {call: poll_events, vary: [stale], want: {events: [{kind: enter, agent: "18446744073709551615"}]}}
  - {call: status, save: before}

  - fault: start_node
  - fault: kill_node
  - {call: upsert, start: true, args: [{id: "2", at: [5, 0, 26], faction: blue, profile: soldier}]}
  - {call: order, start: true, args: [{id: "1", kind: go, to: [8, 0, 5], tag: 9}]}
  - {call: nearest, args: [{at: [-3, 0, 5]}], want: [{distance: 3}]}
  - {call: finish, want: {accepted: 1}}
  - {call: finish, want: {accepted: 1}}

  - call: status
    until: true
    vary: [checksum, propagators, pathfinders]
    want: {agents: 3, epoch: "?it > before.epoch", lineage: "?it == before.lineage"}
  - {call: poll_events, until: true, vary: [stale], want: {events: [{kind: enter, agent: "2"}]}}
  - {call: wait_frame, args: {}, until: true, vary: [movers, at], want: {missed: false, events: [{kind: arrived, agent: "1", tag: 9}]}}
  - {call: restores, want: []}
