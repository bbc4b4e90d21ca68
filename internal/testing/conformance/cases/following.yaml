# A follower keeps a path for an NPC that the game moves, and asks again only for a reason.
steps:
  - {call: step, args: {npc: "1", at: [5, 0, 5], target: [70, 0, 15]}, want: {to: [5, 0, 5], error: {code: unknown_agent}}}
  - {call: follow, args: {npc: "18446744073709551615", query: {faction: red, route: careful}}}
  - {call: refresh, want: 0}
  - {call: step, args: {npc: "18446744073709551615", at: [5, 0, 5], target: [70, 0, 15]}, want: {to: [5, 0, 5], status: "", done: false}}
  - {call: refresh, want: 1}
  - {call: step, args: {npc: "18446744073709551615", at: [5, 0, 5], target: [70, 0, 15.5]}, want: {to: "?it[0] >= 30 && it[0] <= 34", status: complete}}
  - {call: refresh, want: 0}

  # The door shuts on its path.
  - {call: set_gates, args: [{name: door, shut: true}]}
  - {call: refresh, until: true, want: 1}
  - {call: step, args: {npc: "18446744073709551615", at: [5, 0, 5], target: [70, 0, 15]}, want: {status: partial}}

  # It is moved far from its path, leaps and arrives.
  - {call: step, args: {npc: "18446744073709551615", at: [60, 0, 15], target: [70, 0, 15]}}
  - {call: refresh, want: 1}
  - {call: step, args: {npc: "18446744073709551615", at: [60, 0, 15], target: [70, 0, 15]}, want: {to: [64, 0, 15], link: {}}}
  - {call: step, args: {npc: "18446744073709551615", at: [64, 0, 15], target: [70, 0, 15]}, want: {to: [67, 0, 15], link: {kind: leap}}}
  - {call: refresh, want: 0}
  - {call: step, args: {npc: "18446744073709551615", at: [65.5, 1, 15], target: [70, 0, 25]}, want: {to: [67, 0, 15]}}
  - {call: refresh, want: 1}
  - {call: step, args: {npc: "18446744073709551615", at: [66, 1, 15], target: [70, 0, 25]}, want: {to: [67, 0, 15], link: {kind: leap}}}
  - {call: step, args: {npc: "18446744073709551615", at: [67, 0, 15], target: [70, 0, 25]}, want: {to: [70, 0, 25], done: false}}
  - {call: step, args: {npc: "18446744073709551615", at: [70, 0, 24.9], target: [70, 0, 25]}, want: {done: true}}
  - {call: refresh, want: 0}

  - {call: follow, args: {npc: "18446744073709551615", query: {route: carefull}}}
  - {call: refresh, want: 0}
  - {call: step, args: {npc: "18446744073709551615", at: [70, 0, 24.9], target: [70, 0, 25]}, want: {error: {code: unknown_name}}}
  - {call: forget, args: {npc: "18446744073709551615"}}
  - {call: step, args: {npc: "18446744073709551615", at: [1, 0, 1], target: [2, 0, 2]}, want: {error: {code: unknown_agent}}}
