about: 5,000 agents mill about in one courtyard. Any more walk over the whole level.
npcs: 5000
groups:
  - {npcs: 5000, speed: 5, courtyard: 40}
  - {speed: 5}
queries:
  - {type: path, within: 100}
  - {type: best, within: 20}
