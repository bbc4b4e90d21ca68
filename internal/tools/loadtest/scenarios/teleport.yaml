about: A walking crowd, all of which jumps to new places at once every two seconds.
npcs: 10000
groups:
  - {speed: 5, teleport_every: 2s}
queries:
  - {type: path, within: 100}
  - {type: best, within: 20}
