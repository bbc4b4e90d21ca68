# Two armies in a walled town. Lengths are in metres.
world: town
level: town.kehai
tick_rate: 10

factions:
  red: {enemies: [blue]}
  blue: {enemies: [red]}

profiles:
  soldier:
    proximity: {range: 8}
    threat: {range: 18, curve: {power: 2}}
  tank:
    proximity: {range: 10}
    # A doughnut: the gun needs a line of fire, and is of little use close up.
    threat: {range: 40, spread: sight, curve: {points: [[0, 0], [0.5, 1], [1, 0]]}}
  guard:
    proximity: {range: 8}
    vision: {range: 25, spread: sight, curve: flat, anchor: exact, cone: 100}
  # Give a blast a short life. Its fire lingers after it has gone.
  blast:
    fire: {range: 10, spread: radial, curve: {power: 2}}
    threat: {range: 18, curve: {power: 2}}

bodies:
  blast: {radius: 0}

kinds:
  fire: {half_life: 3s}

maps:
  # High where both sides can strike: the front line.
  tension: threat(allies) * threat(enemies)

routes:
  careful:
    avoid: 4 * min(2, threat(enemies)) + 2 * min(1, vision(enemies)) + 8 * min(1, fire(all))
    areas: {water: 3}
  direct:
    areas: {water: 2}
  # For tanks, which neither jump nor climb.
  tracked:
    areas: {water: 3}
    links: []

gates:
  blue_gate: {min: [256, 0, 114], max: [258, 3, 126]}
  courtyard_south: {min: [200, 0, 66], max: [212, 3, 68]}
  courtyard_west: {min: [174, 0, 36], max: [176, 3, 44]}
  great_bridge: {min: [149, 0, 112], max: [151, 3, 128]}
  red_gate: {min: [42, 0, 114], max: [44, 3, 126]}
