# Orders, and the frames that tell what came of them. Where a mover stops depends on when its path came.
steps:
  - call: upsert
    args:
      - {id: "18446744073709551615", at: [62, 0, 15], faction: red, profile: soldier}
      - {id: "9007199254740993", at: [5, 0, 5], faction: red, profile: soldier}
      - {id: "1", at: [12, 0, 5], faction: blue, profile: soldier}
      - {id: "2", at: [70005.001, 0, 5], faction: blue, profile: soldier, facing: 45.5}
  - call: order
    args:
      - {id: "2", kind: stop, radius: 0.5}
      - {id: "7", kind: stop}
      - {id: "1", kind: follow, target: "1"}
      - {id: "1", kind: go, to: [1, 0, 1], route: carefull}
      - {id: "1", kind: patrol, points: [[1, 0, 1]]}
      - {id: "1", kind: go, to: [1, 0, 1], speed: -1}
    want:
      accepted: 1
      errors: [{row: 1, code: unknown_agent}, {row: 2, code: invalid}, {row: 3, code: unknown_name}, {row: 4, code: invalid}, {row: 5, code: invalid}]
  - call: poll_frame
    args: {}
    want: {tick: "?it > 0", lineage: "?it != ''", movers: [{id: "2", at: [70005.001, 0, 5], facing: 45.5, state: stopped}], events: []}
  - {call: wait_frame, args: {}, want: {movers: []}}

  - call: order
    args:
      - {id: "18446744073709551615", kind: go, to: [69, 0, 15], tag: 4294967295}
      - {id: "9007199254740993", kind: follow, target: "1", within: 2, speed: 20, route: careful, tag: 7}
  - call: wait_frame
    args: {}
    until: true
    vary: [at, facing, velocity]
    want:
      missed: false
      movers:
        - {id: "9007199254740993", state: arrived, at: "?abs(it[0] - 11) < 2"}
        - {id: "18446744073709551615", state: arrived, at: "?abs(it[0] - 69) < 0.5"}
      events:
        - {agent: "9007199254740993", kind: arrived, tag: 7, tick: "?it > 0"}
        - {agent: "18446744073709551615", kind: link_begun, cause: leap, to: [67, 0, 15], seconds: "?it > 0", tag: 4294967295}
        - {agent: "18446744073709551615", kind: link_ended}
        - {agent: "18446744073709551615", kind: arrived}

  # Another client sees them only if it asks to.
  - {call: poll_frame, by: b, args: {}, want: {movers: []}}
  - {call: poll_frame, by: c, args: {everyone: true, min: [70000, -1, 0], max: [70010, 1, 10]}, want: {movers: [{id: "2"}], events: []}}
  - {call: order, by: b, args: [{id: "2", kind: release}], want: {errors: [{code: not_owner}]}}

  - {call: remove, args: ["1"]}
  - {call: order, args: [{id: "2", kind: release}]}
  - call: wait_frame
    args: {}
    until: true
    vary: [movers, at]
    want: {movers: "?any(it, .id == '2' && .state == 'released')", events: [{agent: "9007199254740993", kind: target_lost}]}
  - {call: order, args: [{id: "9007199254740993", kind: patrol, points: [[20, 0, 25], [2, 0, 25]], speed: 1}]}
  - call: wait_frame
    args: {}
    until: true
    vary: [movers]
    want: {movers: "?any(it, .id == '9007199254740993' && .state == 'walking' && .velocity[2] > 0.5)"}
