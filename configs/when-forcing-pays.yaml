# When does forcing pay? The large maze, with one of its settings changed at a time.
seeds: 32
scores: false
scenarios:
  - {base: large, op_cost: [0.02, 0.05, 0.15, 0.3, 0.6]}
  - {base: large, context: [2, 4, 8, 16, 32, 64]}
  - {base: large, distraction: [0, 0.1, 0.3, 0.5, 0.8]}
bandits:
  - {kind: fixed, arm: 0, name: never}
  - uniform
  - default
