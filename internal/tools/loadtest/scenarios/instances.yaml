about: Small parties fight in many instances, which come and go.
instances: 500
lifetime: 1m
npcs: 30
groups:
  - speed: 5
queries:
  - {type: path, within: 30}
  - {type: best, within: 10}
