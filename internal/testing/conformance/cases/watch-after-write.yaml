# A watch sees the changes that its client made before it, even those that were still under way.
steps:
  - {call: upsert, start: true, args: [{id: "1", at: [5, 0, 5], faction: red, profile: ghost}, {id: "2", at: [8, 0, 9], faction: red, profile: ghost}]}
  - {call: watch, args: [{id: "1", agent: "1", radius: 10}]}
  - {call: poll_events, want: {events: [{kind: enter, watch: "1", agent: "2"}]}}
  - {call: upsert, start: true, args: [{id: "3", at: [50, 0, 15], faction: red, profile: ghost}]}
  - {call: watch, args: [{id: "3", agent: "3", radius: 10}]}
  - {call: poll_events, want: {events: []}}
  - {call: finish, want: {accepted: 2}}
  - {call: finish, want: {accepted: 1}}
