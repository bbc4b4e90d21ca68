# Agents, their owners, and rows that are refused. Ids from 2^53 on keep every bit.
steps:
  - call: upsert
    args:
      - {id: "1", at: [5.0004, 0, 5.0006], faction: red, profile: soldier, strength: 2.3, facing: -90.126}
      - {id: "2", at: [6, 0, 6], faction: rde, profile: soldier}
      - {id: "9007199254740993", at: [70000.001, 0, 5], faction: blue, profile: guard}
      - {id: "3", at: [7, 0, 7], faction: red, profile: soldier, strength: 1000.00001}
      - {id: "18446744073709551615", at: [8, 50, 8], faction: blue, profile: soldier, strength: 0}
      - {id: "4", at: [9, 0, 9], faction: red, profile: soldier, ttl_ms: -1}
      - {id: "5", at: [2000000000, 0, 9], faction: red, profile: soldier}
    want:
      tick: "?it > 0"
      accepted: 3
      refused: 4
      errors: [{row: 1, code: unknown_name, message: "?it contains 'rde'"}, {row: 3, code: invalid}, {row: 5, code: invalid}, {row: 6, code: invalid}]
      warnings: [{row: 4, code: off_mesh}]
  - call: agents
    want:
      - {id: "1", at: [5, 0, 5.001], faction: red, profile: soldier, strength: 2.30078, facing: 269.87}
      - {id: "9007199254740993", at: [70000.001, 0, 5], faction: blue, profile: guard}
      - {id: "18446744073709551615", strength: "?it == 0"}
  - {call: upsert, args: [], want: {accepted: 0}}
  - call: status
    until: true
    want: {world: keep, tick_rate: 50, agents: 3, off_mesh: 1, owners: 1, up: y, metre: 1, gates: [{name: door, shut: false}], members: "?len(it) == 3"}

  # Only a claim takes an agent from its owner.
  - {call: upsert, by: b, args: [{id: "1", at: [1, 0, 1], faction: blue, profile: soldier}], want: {errors: [{code: not_owner}]}}
  - {call: remove, by: b, args: ["9007199254740993", "9007199254740992"], want: {accepted: 1, errors: [{row: 0, code: not_owner}]}}
  - {call: claim, by: b, args: [{id: "1", at: [1, 0, 1], faction: blue, profile: soldier}], want: {accepted: 1}}
  - {call: put, by: b, args: [{id: "0", at: [2, 0, 2], faction: red, profile: ghost}], want: {accepted: 1}}
  - {call: remove, args: ["18446744073709551615", "1"], want: {accepted: 1, errors: [{row: 1, code: not_owner}]}}

  # What a client owns leaves with it, and an agent with a time to live leaves by itself.
  - {call: close, by: b}
  - {call: upsert, args: [{id: "6", at: [3, 0, 3], faction: red, profile: ghost, ttl_ms: 50}], want: {accepted: 1}}
  - {call: agents, until: true, want: [{id: "0", at: [2, 0, 2]}, {id: "9007199254740993"}]}

  - {call: connect, by: c, args: {world: "no such"}, error: invalid}
  - {call: connect, by: c, args: {world: elsewhere, timeout_ms: 100}}
  - {call: status, by: c, error: unavailable}
  - {call: upsert, by: c, args: [{id: "1", at: [1, 0, 1], faction: red, profile: ghost}], error: unavailable}
