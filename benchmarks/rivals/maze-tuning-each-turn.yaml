# The same, for a new choice on each turn. That is far slower, so the runs are fewer.
seeds: [5000]
scores: false
scenarios: [classic, large, small-notes, no-need, irregular]
bandits:
  - {kind: "benchmarks.rival:Wabbit", explore: [epsilon 0.01, squarecb 100], rate: [0.005, 0.05, 0.5]}
  - {kind: "benchmarks.rival:Wabbit", explore: squarecb 100, rate: 0.05, hold: 100, arm_set: [joint, plans]}
