# Requests and replies that are lost. Changes still take effect once, and in the order of their calls.
steps:
  - {fault: lose_reply, of: hello}
  - {call: upsert, args: [{id: "1", at: [1, 0, 1], faction: red, profile: ghost}, {id: "2", at: [1, 0, 1], faction: red, profile: ghost}]}
  - {fault: lose_request, of: nearest}
  - {fault: lose_reply, of: nearest}
  - {call: nearest, args: [{at: [-3, 0, 5]}], want: [{distance: 3}]}

  # The first upsert comes again after the calls that follow it, and an order before its agent.
  - {fault: lose_request, of: upsert}
  - {fault: lose_reply, of: obstacles}
  - call: upsert
    start: true
    args:
      - {id: "1", at: [2, 0, 2], faction: red, profile: ghost}
      - {id: "2", at: [2, 0, 2], faction: red, profile: ghost}
      - {id: "3", at: [9, 0, 9], faction: red, profile: ghost}
  - {call: order, start: true, args: [{id: "3", kind: stop}]}
  - {call: set_obstacles, start: true, args: [{name: crate, min: [20, 0, 20], max: [21, 1, 21]}]}
  - {call: upsert, args: [{id: "1", at: [3, 0, 3], faction: red, profile: ghost}]}
  - {call: remove, args: ["2"]}
  - {call: set_obstacles, args: [{name: crate, remove: true}]}
  - {call: finish, want: {accepted: 3}}
  - {call: finish, want: {accepted: 1}}
  - {call: finish, want: {accepted: 1}}
  - {call: agents, want: [{id: "1", at: [3, 0, 3]}, {id: "3"}]}
  - {call: obstacles, args: "", want: []}
  - {call: poll_frame, args: {}, want: {movers: [{id: "3", state: stopped}]}}

  # An upsert that was stamped before another client let go of its agent is stamped again.
  - {call: upsert, by: b, args: [{id: "4", at: [4, 0, 4], faction: red, profile: ghost}]}
  - {call: remove, by: b, args: ["4"]}
  - {call: upsert, args: [{id: "4", at: [5, 0, 5], faction: red, profile: ghost}], want: {accepted: 1}}
  - {fault: refuse, of: upsert, code: stale}
  - {call: upsert, args: [{id: "4", at: [6, 0, 6], faction: red, profile: ghost}], want: {accepted: 1}}
