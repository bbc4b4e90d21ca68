# An update is sent until there is room. A query is sent three times, and then fails.
steps:
  - {fault: refuse, of: upsert, code: overloaded, times: 4}
  - {fault: refuse, of: upsert, code: not_ready}
  - {fault: refuse, of: upsert, code: unavailable}
  - {call: upsert, args: [{id: "1", at: [1, 0, 1], faction: red, profile: ghost}], want: {accepted: 1}}
  - {fault: refuse, of: put, code: limit}
  - {call: put, args: [{id: "2", at: [1, 0, 1], faction: red, profile: ghost}], error: limit}
  - {fault: refuse, of: nearest, code: overloaded, times: 2}
  - {fault: refuse, of: nearest, code: not_ready, times: 3}
  - {call: nearest, args: [{at: [-3, 0, 5]}], want: [{distance: 3}]}

  - fault: flood
  - {call: nearest, args: [{at: [-3, 0, 5]}], until: true, error: overloaded}
  - {call: upsert, args: [{id: "1", at: [2, 0, 2], faction: red, profile: ghost}], want: {accepted: 1}}
