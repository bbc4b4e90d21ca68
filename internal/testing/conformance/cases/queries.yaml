# Every query, with every key that it takes, and queries that are refused alone.
steps:
  - call: upsert
    args:
      - {id: "18446744073709551615", at: [5, 0, 15], faction: red, profile: soldier}
      - {id: "9007199254740993", at: [15, 0, 15], faction: blue, profile: soldier}
      - {id: "9007199254740992", at: [40, 0, 5], faction: blue, profile: guard, facing: 90}

  - call: sample
    args:
      - {agent: "18446744073709551615", formula: threat(enemies)}
      - {faction: red, formula: threat(enemies), at: [70, 0, 15], max_age_ms: 60000}
      - {agent: "18446744073709551615", formula: "distance(far_post) + distance(foe)", points: {far_post: [8, 0, 19]}, agents: {foe: "9007199254740993"}}
      - {faction: red, at: [5, 0, 9], formula: "cone(post, 90)", points: {post: [5, 0, 5]}, facings: {post: 90}}
      - {faction: red, formula: "threat(", at: [1, 0, 1]}
      - {agent: "18446744073709551614", formula: threat(enemies)}
      - {faction: red, formula: threat(enemies), at: [500, 0, 500]}
    want:
      - {value: "?it > 0.4 && it < 0.6", tick: "?it > 0"}
      - {value: 0, error: {}}
      - {value: 15}
      - {value: "?it > 0"}
      - {error: {code: bad_formula, message: "?it != ''"}}
      - {error: {code: unknown_agent}}
      - {error: {code: off_mesh}}
  - {call: sample, args: [], want: []}
  - call: explain
    args: [{faction: red, at: [10, 0, 15], formula: tension, top: 1}]
    want:
      - value: "?it > 0"
        terms: [{term: tension}, {term: threat(allies)}, {term: threat(enemies), in: tension, contributors: 1, agents: [{id: "9007199254740993"}]}]

  - call: path
    save: paths
    args:
      - {from: [40, 0, 15], to: [70, 0, 15], costs: true}
      - {agent: "18446744073709551615", to: [28, 0, 15], route: careful}
      - {agent: "18446744073709551615", to: [28, 0, 15], avoid: 9 * threat(enemies), budget: 1}
      - {from: [5, 0, 5], to: [60, 0, 5], or: [[5, 0, 25]], within: 2, sight: true, ground: true}
      - {from: [40, 0, 15], to: [70, 0, 15], links: [none]}
      - {from: [5, 0, 5], to: [500, 0, 500]}
      - {from: [5, 0, 5], to: [6, 0, 6], route: carefull}
    want:
      - status: complete
        points: [[40, 0, 15], [64, 0, 15], [67, 0, 15], [70, 0, 15]]
        links: [{segment: 1, kind: leap, from: [64, 0, 15], to: [67, 0, 15]}]
        length: 30
        costs: "?len(it) == 3"
        metre: 1
      - {status: complete, cost: "?it > 160 && it < 175", exposure: "?it > 0"} # 169 straight through, and under 1% less at best
      - {status: over_budget}
      - {status: complete, goal: 1, length: 18}
      - {status: partial, links: []}
      - {status: off_mesh, points: []}
      - {error: {code: unknown_name}}
  - call: path
    args:
      - {to: [70, 0, 15], along: {points: "=paths[0].points", links: "=paths[0].links"}}
      - {from: [65, 0, 15], to: [70, 0, 20], on_link: "=paths[0].links[0]"}
    want: [{status: complete, cost: "?it == paths[0].cost"}, {status: complete, links: [{segment: 0}]}]

  - call: best
    args:
      - {agent: "18446744073709551615", formula: threat(enemies), radius: 10, lowest: true, count: 3, apart: 3, clearance: 1, path: true, route: careful}
      - {faction: red, at: [5, 0, 15], formula: threat(enemies), radius: 3, margin: 5}
      - {faction: red, at: [70, 0, 15], formula: threat(enemies), radius: 3, min_score: 0.5}
      - {faction: red, at: [5, 0, 15], formula: threat(enemies), radius: 12, random: true, within: 0.3, seed: 4503599627370497, claim: 1, path: true, avoid: tension}
      - {faction: red, at: [5, 0, 15], formula: threat(enemies), radius: 5000}
    want:
      - {status: found, spots: "?len(it) == 3", path: {status: complete}}
      - {status: stay, spots: [{at: [5, 0, 15]}]}
      - {status: none, spots: []}
      - {status: found, spots: [{score: "?it > 0.6"}]}
      - {error: {code: limit}}
  - call: best
    args: &hold
      - faction: red
        at: [5, 0, 15]
        formula: threat(enemies)
        radius: 12
        agents: {foe: "9007199254740993"}
        claim: 2
        hold: {key: k, group: fight, ttl_ms: 600000, follow: foe, slack: 0.1}
    vary: [held] # a query that is sent twice finds its own claim
    want: [{held: "?it in ['new', 'kept']"}]
  - {call: best, args: *hold, want: [{held: kept}]}
  - {call: release, args: [{key: k, group: fight}]}

  - call: nearest
    args: [{at: [-3, 0, 5]}, {at: [-3, 0, 5], within: 1, route: careful}]
    want: [{at: [0, 0, 5], distance: 3, area: area0}, {error: {code: off_mesh}}]
  - call: ray
    args: [{from: [5, 0, 15], to: [60, 0, 15], route: careful}, {from: [5, 0, 5], to: [60, 0, 5]}, {from: [5, 1, 5], to: [9, 1, 5], sight: true}]
    want: [{clear: true, at: [60, 0, 15], normal: [0, 0, 0]}, {clear: false, at: "?abs(it[0] - 30) < 0.01", normal: [-1, 0, 0]}, {clear: true}]
  - call: slide
    args: [{from: [28, 0, 2], to: [32, 0, 6], route: careful}]
    want: [{at: "?abs(it[0] - 30) < 0.01 && abs(it[2] - 6) < 0.01"}]
  - call: random
    args: [{seed: 7, count: 5}, {seed: 7, count: 2, skip: 3}, {at: [5, 0, 5], radius: 2, seed: 8, route: careful}]
    want: "?len(it[0].points) == 5 && it[1].points == it[0].points[3:] && abs(it[2].points[0][0] - 5) <= 2"
  - call: nearby
    args:
      - {agent: "18446744073709551615", radius: 50, who: enemies}
      - {faction: red, at: [1, 0, 15], radius: 50, count: 1, walk: true, route: careful}
      - {agent: "18446744073709551615", radius: 20, visible: true, cone: 60, facings: {me: 180}}
    want:
      - {agents: [{id: "9007199254740993", at: [15, 0, 15], distance: 10}, {id: "9007199254740992"}], more: false}
      - {agents: [{id: "18446744073709551615"}], more: true}
      - {agents: []}

  - call: links
    save: links
    args: [{all: true, min: [60, -1, 0], max: [70, 1, 30], route: careful}, {all: true}]
    want: [{came: [{from: [64, 0, 15], to: [67, 0, 15], kind: leap, two_way: true, cost: "?it > 0"}], went: []}, {version: "?it != ''"}]
  - call: links
    args: [{all: true, version: "=links[1].version"}, {all: true, after: "=links[1].came[0]"}]
    want: [{unchanged: true}, {came: [], error: {}}]
  - call: level
    args: [{}, {offset: 10}]
    want: "?len(fromBase64(it[0].data)) > 0 && it[0].size > 32 && len(it[0].level_hash) == 64 && len(it[1].data) < len(it[0].data)"

  # A tick that never comes, and one that is too old for the client.
  - {call: connect, by: b, args: {timeout_ms: 300}}
  - {call: nearest, by: b, until: true, args: [{at: [1, 0, 1], min_tick: 4503599627370496}], want: [{error: {code: not_ready}}]}
  - {call: nearest, args: [{at: [1, 0, 1], max_age_ms: 0.000001}], until: true, want: [{error: {code: too_old}}]}
