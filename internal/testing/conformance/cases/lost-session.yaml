# The client is cut off until its session ends. It then sends again all that it owns, and nothing else.
cluster: {owner_timeout: 1500ms}
steps:
  - call: upsert
    args:
      - {id: "1", at: [5, 0, 5], faction: red, profile: soldier}
      - {id: "2", at: [5, 0, 9], faction: red, profile: ghost}
      - {id: "3", at: [5, 0, 12], faction: rde, profile: ghost}
      - {id: "4", at: [5, 0, 14], faction: red, profile: ghost}
      - {id: "18446744073709551615", at: [70005.001, 0, 5], faction: blue, profile: guard, strength: 2, facing: 30, ttl_ms: 600000}
    want: {accepted: 4}
  - {call: remove, args: ["2"]}
  - {call: order, args: [{id: "1", kind: go, to: [12, 0, 5], tag: 1}]}
  - {call: wait_frame, args: {}, until: true, vary: [movers, at], want: {events: [{kind: arrived}]}}
  - {call: order, args: [{id: "1", kind: stop}]}
  - {call: order, args: [{id: "1", kind: go, to: [1, 0, 1], route: carefull}], want: {refused: 1}}
  - {call: set_gates, args: [{name: hatch, min: [40, 0, 2], max: [41, 2, 3], shut: false, owned: true}]}
  - {call: set_gates, args: [{name: hatch, shut: true}]}
  - call: set_obstacles
    args:
      - {name: mine, min: [20, 0, 20], max: [21, 1, 21], owned: true, ttl_ms: 600000}
      - {name: gone, min: [24, 0, 20], max: [25, 1, 21], owned: true}
  - {call: set_obstacles, args: [{name: gone, remove: true}, {name: mine, min: [1, 0, 1], owned: true}], want: {accepted: 1, refused: 1}}
  - {call: set_patches, args: [{name: pit, min: [50, -1, 20], max: [54, 1, 24], owned: true}]}

  - fault: partition
  - {call: restores, until: true, want: [{world_lost: false, tick: "?it > 0", restored: 3, restored_orders: 1, restored_ground: 3, dropped: []}]}
  - call: agents
    vary: [at, facing]
    want:
      - {id: "1", at: "?abs(it[0] - 12) < 0.5"}
      - {id: "4"}
      - {id: "18446744073709551615", at: [70005.001, 0, 5], faction: blue, profile: guard, strength: 2, facing: 30}
  - {call: obstacles, args: "", want: [{name: mine, min: [20, 0, 20], owned: true, ttl_ms: "?it > 500000 && it < 599000"}]}
  - {call: status, until: true, vary: [checksum], want: {movers: 1, patches: 1, gates: [{name: door}, {name: hatch, shut: true}]}}

  # An update finds the session ended, and waits for the restore. What another client has taken meanwhile is dropped.
  - {call: claim, by: b, args: [{id: "4", at: [6, 0, 14], faction: blue, profile: ghost}]}
  - {call: set_obstacles, by: b, args: [{name: mine, min: [2, 0, 20], max: [3, 1, 21], owned: true, claim: true}]}
  - {call: upsert, args: [{id: "5", at: [7, 0, 14], faction: red, profile: ghost}]}
  - fault: end_session
  - {call: upsert, args: [{id: "5", at: [8, 0, 14], faction: red, profile: ghost}], want: {accepted: 1}}
  - {call: restores, until: true, want: [{restored: 3, dropped: ["4"], restored_ground: 2, dropped_ground: [mine]}]}
  - {call: agents, vary: [at, facing], want: [{id: "1"}, {id: "4", faction: blue}, {id: "5", at: [8, 0, 14]}, {id: "18446744073709551615"}]}
