about: An even crowd stands still, sends nothing and asks nothing.
npcs: 10000
groups:
  - speed: 0
