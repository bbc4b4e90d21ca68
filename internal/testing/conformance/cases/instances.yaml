# Instances are private, and what a client owned in one never comes back in another of the same id.
steps:
  - call: set_instances
    args: [{id: crypt-2, ttl_ms: 600000}, {id: crypt-1}, {id: "no such"}, {id: tower}, {id: tower, remove: true}, {id: vault}]
    want: {accepted: 5, errors: [{row: 2, code: invalid}]}
  - {call: instances, args: crypt, want: [{id: crypt-1, agents: 0, leader: "?it != ''"}, {id: crypt-2, ttl_ms: 600000}]}
  - {call: instance, args: {id: "no such", as: x}, error: invalid}
  - {call: instance, args: {id: tower, as: x}}
  - {call: status, by: x, error: no_instance}
  - {call: upsert, by: x, args: [{id: "1", at: [5, 0, 5], faction: red, profile: soldier}], error: no_instance}

  - {call: instance, args: {id: crypt-1, as: one}}
  - {call: connect, by: two, args: {instance: crypt-2}}
  - {call: upsert, by: one, args: [{id: "18446744073709551615", at: [5, 0, 5], faction: red, profile: soldier}]}
  - {call: set_gates, by: one, args: [{name: door, shut: true}]}
  - {call: path, by: one, args: [{agent: "18446744073709551615", to: [60, 0, 15]}], want: [{status: partial}]}
  - {call: path, by: two, args: [{from: [5, 0, 5], to: [60, 0, 15]}], want: [{status: complete}]}
  - {call: agents, by: two, want: []}
  - {call: agents, want: []}
  - {call: status, by: one, until: true, want: {world: keep, instance: crypt-1, agents: 1}}

  - {call: watch, by: one, args: [{id: "1", at: [9, 0, 5], radius: 1}]}
  - {call: order, by: one, args: [{id: "18446744073709551615", kind: go, to: [9, 0, 5]}]}
  - {call: wait_frame, by: one, args: {}, until: true, vary: [movers, at], want: {events: [{kind: arrived}]}}
  - {call: poll_events, by: one, until: true, vary: [value, stale], want: {events: [{kind: enter, agent: "18446744073709551615"}]}}

  # A session in an instance is restored like any other.
  - {call: upsert, by: two, args: [{id: "1", at: [5, 0, 5], faction: red, profile: soldier}]}
  - fault: end_session
  - {call: restores, by: two, until: true, want: [{instance: crypt-2, restored: 1}]}

  # Both are removed. One is made again before its client can notice.
  - {call: set_instances, args: [{id: crypt-1, remove: true}, {id: crypt-2, remove: true}, {id: crypt-2}], want: {accepted: 3}}
  - {call: put, by: one, args: [{id: "1", at: [5, 0, 5], faction: red, profile: soldier}], error: no_instance}
  - {call: poll_events, by: one, until: true, want: {stale: {code: no_instance}}}
  - {call: put, by: two, args: [{id: "2", at: [6, 0, 5], faction: red, profile: soldier}]}
  - {call: upsert, by: two, args: [{id: "3", at: [7, 0, 5], faction: red, profile: soldier}]}
  - {call: agents, by: two, want: [{id: "2"}, {id: "3"}]}
  - {call: restores, by: two, want: []}

  # Closing a handle takes its agents away, and leaves the instance and the connection.
  - {call: instance, args: {id: crypt-2, as: again}}
  - {call: upsert, by: again, args: [{id: "4", at: [8, 0, 5], faction: red, profile: soldier}]}
  - {call: close, by: again}
  - {call: instances, args: "", until: true, want: [{id: crypt-2, agents: 2}, {id: vault}]}
