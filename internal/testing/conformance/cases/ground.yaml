# Gates, obstacles and patches of navmesh.
steps:
  - {call: upsert, args: [{id: "18446744073709551615", at: [10, 0, 10], faction: red, profile: soldier}]}
  - call: set_gates
    args:
      - {name: door, shut: true}
      - {name: dor, shut: true}
      - {name: mist, shut: true, min: [40, 0, 2], max: [44, 3, 6], yaw: 30, round: true, blocks: sight, owned: true, ttl_ms: 600000}
    want: {accepted: 2, errors: [{row: 1, code: unknown_name}]}
  - {call: path, args: [{from: [5, 0, 15], to: [60, 0, 15]}], want: [{status: partial}]}
  - call: status
    until: true
    want: {gates: [{name: door, shut: true}, {name: mist, yaw: 30, round: true, blocks: sight, owned: true, ttl_ms: "?it > 500000"}]}
  - {call: set_gates, args: [{name: door, shut: false}, {name: mist, remove: true}], want: {accepted: 2}}

  - call: set_obstacles
    args:
      - {name: crate-2, min: [9, 0, 9], max: [11, 2, 11], yaw: 45, owned: true}
      - {name: crate-1, min: [20, 0, 4], max: [22, 2, 6], round: true, blocks: walk, ttl_ms: 600000}
      - {name: "bad name", min: [1, 0, 1], max: [2, 2, 2]}
      - {name: cloud, min: [1, 50, 1], max: [2, 52, 2]}
      - {name: nothing, remove: true}
    want:
      accepted: 4
      errors: [{row: 2, code: invalid}]
      warnings: [{row: 0, code: inside}, {row: 3, code: off_mesh}, {row: 4, code: unknown_name}]
      inside: ["18446744073709551615"]
  - call: obstacles
    args: crate
    want: [{name: crate-1, min: [20, 0, 4], max: [22, 2, 6], round: true, blocks: walk, ttl_ms: "?it > 500000"}, {name: crate-2, yaw: 45, owned: true}]
  - {call: ray, args: [{from: [15, 0, 5], to: [25, 0, 5]}], want: [{clear: false}]}
  - {call: set_obstacles, by: b, args: [{name: crate-2, remove: true}], want: {errors: [{code: not_owner}]}}
  - {call: set_obstacles, by: b, args: [{name: crate-2, remove: true, claim: true}], want: {accepted: 1}}

  - call: set_patches
    args:
      - name: bridge
        vertices: [0, 0, 0, 4, 0, 0, 4, 0, 10, 0, 0, 10]
        polygons: [[0, 1, 2, 3]]
        detail: [[0, 1, 2, 0, 2, 3]]
        areas: [area0]
        links: [{from: [2, 0, 5], to: [35, 0, -2], kind: custom, two_way: true, cost: 100}]
        at: [10, 0, 30]
        owned: true
      - {name: pit, min: [50, -1, 20], max: [54, 1, 24], yaw: 0, ttl_ms: 600000}
      - {name: torn, vertices: [0, 0, 0], polygons: [[0, 1, 2]]}
    want: {accepted: 2, errors: [{row: 2, code: invalid}]}
  - {call: patches, args: "", want: [{name: bridge, owned: true, bytes: "?it > 0"}, {name: pit, min: [50, -1, 20]}]}
  - {call: path, args: [{from: [12, 0, 25], to: [12, 0, 45]}], want: [{status: complete, length: 20}]}
  - {call: links, args: [{}], want: [{came: [{id: -1, kind: custom, two_way: true, cost: 100}]}]}
  - {call: set_patches, args: [{name: bridge, remove: true}], want: {accepted: 1}}
  - {call: path, args: [{from: [12, 0, 25], to: [12, 0, 45]}], want: [{status: partial}]}
