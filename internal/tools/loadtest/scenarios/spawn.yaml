about: The whole crowd leaves at once, and a new one arrives at once, every five seconds.
npcs: 10000
groups:
  - {speed: 5, present: 4s, absent: 1s}
queries:
  - {type: path, within: 100}
  - {type: best, within: 20}
