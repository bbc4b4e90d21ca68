about: Kehai walks an even crowd, each to a place within 100 m and then to the next.
npcs: 10000
groups:
  - {speed: 5, orders: 100}
queries:
  - {type: path, within: 100}
  - {type: best, within: 20}
