about: Walking guards with exact-anchored vision cones, each of which needs a new map every tick.
npcs: 2000
groups:
  - {speed: 5, emits: [cone, exact]}
queries:
  - {type: path, within: 100}
  - {type: best, within: 20}
