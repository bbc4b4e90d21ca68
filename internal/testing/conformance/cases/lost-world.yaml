# Redis and every service are lost. The client brings back what it owns, and says that the rest is gone.
cluster: {lease: 700ms}
steps:
  - {call: connect, args: {max_age_ms: 400}}
  - {call: upsert, args: [{id: "18446744073709551615", at: [5, 0, 5], faction: red, profile: soldier}]}
  - {call: put, by: b, args: [{id: "2", at: [6, 0, 5], faction: red, profile: soldier}]}
  - {call: nearest, until: true, args: [{at: [1, 0, 1]}]} # so the pathfinder has those agents
  - {call: watch, until: true, args: [{id: "1", at: [5, 0, 5], radius: 3}]}
  - {call: poll_events, vary: [stale], want: {events: [{kind: enter, agent: "2"}, {kind: enter}]}}

  # An update that is under way must not bring back what was removed after it, though the new world knows of no removal.
  - {fault: lose_request, of: upsert}
  - call: upsert
    start: true
    args: [{id: "3", at: [20, 0, 20], faction: red, profile: ghost}, {id: "4", at: [22, 0, 20], faction: red, profile: ghost}]
  - {call: remove, args: ["3"]}
  - fault: kill_node
  - fault: erase_redis
  - {call: poll_events, until: true, vary: [stale], want: {events: [], stale: {code: unavailable}}}
  - fault: start_node
  - {call: restores, until: true, want: [{world_lost: true, restored: 2}]}
  - {call: finish, want: {accepted: 2}}
  - {call: agents, until: true, want: [{id: "4"}, {id: "18446744073709551615", at: [5, 0, 5]}]}
  - {call: poll_events, until: true, vary: [events, stale], want: {events: "?any(it, .kind == 'leave' && .agent == '2')"}}

  # A client that owns nothing learns of it at its next change.
  - {call: put, by: b, args: [{id: "2", at: [6, 0, 5], faction: red, profile: soldier}]}
  - {call: restores, by: b, until: true, want: [{world_lost: true, restored: 0}]}
