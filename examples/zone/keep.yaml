world: keep
factions:
  players: {enemies: [guards]}
  guards: {enemies: [players]}
profiles:
  hero:
    threat: {range: 12}
  guard:
    proximity: {range: 4}
bodies:
  hero: {speed: 7}
  guard: {speed: 5}
routes:
  careful: {avoid: 4 * threat(enemies)}
gates:
  door: {min: [35.5, 0, 13], max: [36.5, 4, 17], shut: true}
