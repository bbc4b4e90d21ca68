# A change that the leader holds is waited for. If time runs out, the error says whether it is held.
steps:
  - {fault: hold, of: put}
  - {call: put, args: [{id: "1", at: [1, 0, 1], faction: red, profile: ghost}], want: {accepted: 1}}
  - {call: connect, by: b, args: {timeout_ms: 900}}
  - {fault: hold, of: obstacles}
  - {call: set_obstacles, by: b, args: [{name: crate, min: [20, 0, 20], max: [21, 1, 21]}], error: unavailable, held: true}
  - {fault: lose_request, of: obstacles}
  - {call: set_obstacles, by: b, args: [{name: crate, min: [20, 0, 20], max: [21, 1, 21]}], error: unavailable}
