# How do the findings depend on what a summary loses, and on how a step is forced? The large maze, in twelve versions.
seeds: 32
scenarios:
  - {name: large, summary_loss: [0, 0.1, 0.2, 0.4], force: [prompt, inject, branch]}
bandits:
  - default
  - {name: linucb, kind: linucb, arm_set: periods, hold: 100, spread: 0.5, ridge: 10}
  - {name: best rule, kind: rule, write: 3, write_kind: append}
  - {name: write only, kind: periods, read: 0, write: 7}
