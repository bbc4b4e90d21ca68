# The world for the `cones` scenario. Give the level with --level.
world: guards
tick_rate: 10
factions:
  blue:
    enemies: [red]
  red:
    enemies: [blue]
profiles:
  guard:
    vision:
      range: 25
      spread: sight
      curve: flat
      anchor: exact
      cone: 120
