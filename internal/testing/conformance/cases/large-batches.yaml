# Batches that must be split, and answers that come in pages.
cluster: {max_payload: 131072}
steps:
  - call: upsert
    rows: 6500
    args:
      id: "=string(9007199254740993 + i)"
      at: ["=1 + i % 80 * 0.85", 0, "=41 + int(i / 80) * 0.83"]
      faction: "=i == 6499 ? 'green' : i % 2 == 0 ? 'red' : 'blue'"
      profile: ghost
    want: {accepted: 6499, errors: [{row: 6499, code: unknown_name}]}
  - call: agents
    want: "?len(it) == 6499 && it[6498].id == '9007199254747491' && it[6498].faction == 'red'"
  - call: order
    rows: 4000
    args: {id: "=string(9007199254740993 + i)", kind: stop, radius: 0.1}
    want: {accepted: 4000}
  - {call: poll_frame, args: {}, want: {movers: "?len(it) == 4000 && it[3999].id == '9007199254744992'"}}
  - call: remove
    rows: 20000
    args: "=string(9007199254740993 + i)"
    want: {accepted: 20000}

  # More names than a column can number.
  - call: put
    rows: 300
    args: {id: "=string(i)", at: [5, 0, 5], faction: "=i == 299 ? 'red' : 'f' + string(i)", profile: ghost}
    want: {accepted: 1, refused: 299}

  - call: nearest
    rows: 4200
    args: {at: [-1, 0, "=1 + i / 200"]}
    want: "?len(it) == 4200 && all(0..4199, abs(it[#].at[2] - 1 - # / 200) < 0.001)"
  - call: sample
    args: [{faction: red, at: [1, 0, 1], formula: "2"}, {faction: red, at: [1, 0, 1], formula: "=repeat('1+', 70000)"}, {faction: red, at: [1, 0, 1], formula: "3"}]
    want: [{value: 2}, {error: {code: limit}}, {value: 3}]

  - call: set_obstacles
    rows: 1500
    args: {name: "='cloud-' + string(1000 + i)", min: [1, 50, 1], max: [2, 51, 2]}
    want: {accepted: 1500, warnings: "?len(it) == 1500 && it[1499].row == 1499"}
  - {call: obstacles, args: cloud, want: "?len(it) == 1500 && it[1499].name == 'cloud-2499'"}
  - call: set_patches
    args: [{name: huge, vertices: "=map(1..15000, 0.5)"}, {name: pit, min: [50, -1, 20], max: [54, 1, 24]}]
    want: {accepted: 1, errors: [{row: 0, code: limit}]}

  - call: watch
    rows: 600
    args: {id: "=string(i + 1)", at: [5, 0, 6], radius: 2}
    want: {accepted: 600}
  - {call: poll_events, until: true, vary: [stale], want: {events: "?len(it) == 600 && all(it, .agent == '299')"}}
