# A patch of geometry, on a baked level: a ramp from a yard up to its terrace.
cluster: {baked: true}
steps:
  - {call: path, args: [{from: [10, 0, 15], to: [48, 3, 15]}], want: [{status: partial}]}
  - call: set_patches
    args: [{name: ramp, vertices: [0, 0, 0, 10, 3, 0, 10, 3, 4, 0, 0, 4], triangles: [0, 1, 2, 0, 2, 3], at: [30, 0, 13]}]
    want: {accepted: 1}
  - {call: patches, args: ra, want: [{name: ramp, triangles: 2}]}
  - {call: path, args: [{from: [10, 0, 15], to: [48, 3, 15]}], want: [{status: complete}]}
