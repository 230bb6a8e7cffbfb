# What is lasting memory worth? Each large maze is played five times, with its notes kept or dropped after each episode.
seeds: 32
scenarios:
  - {name: large, visits: 5, keep_notes: [false, true]}
bandits:
  - default
  - {name: no memory, kind: fixed, arm: 0}
