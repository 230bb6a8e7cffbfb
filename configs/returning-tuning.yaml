# The grid from which returning.yaml takes its rivals' settings, on other users and seeds than that one plays.
# `benchmarks/run rival-tuning` runs it and prints the choices. RealMem needs `bearsword data realmem`.
seeds: [5000]
turns: 10000
scores: false
scenarios:
  - {name: returning, half: tune}
  - {name: realmem, data: &realmem ../data/realmem, half: tune}
  - {name: realmem-no-filler, base: realmem, data: *realmem, half: tune, filler: false}
bandits:
  - each-turn
  - {kind: top-k, depth: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15, 20, 30], batch: [turn, conversation, 50, 200]}
  - {kind: first-turn, turns: [1, 2, 3, 4, 6, 8, 12], depth: &depths [5, 7, 10, 15, 30], batch: conversation}
  - kind: threshold
    score: [0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 12, 16]
    recency: &recencies [0, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.5]
    depth: *depths
    batch: conversation
  - {kind: threshold, relative: [0.2, 0.3, 0.4, 0.5, 0.7], recency: *recencies, depth: *depths, batch: conversation}
