about: A small crowd that asks a great deal.
npcs: 5000
qps: 10000
groups:
  - speed: 5
queries:
  - {type: sample, share: 6}
  - {type: path, within: 100, share: 2}
  - {type: best, within: 20, share: 2}
