# What is lasting memory worth? Large mazes that recur, with notes that last for one episode or through all the visits.
seeds: 32
scenarios:
  - {name: dropped, base: large, visits: 5}
  - {name: kept, base: large, visits: [2, 5, 20], keep_notes: true}
bandits:
  - {name: steady, kind: periods, read: 5, write: 2, write_kind: append}
  - default
