# The rivals' settings for maze.yaml, chosen on other seeds.
seeds: [5000, 5001]
scores: false
scenarios: maze-suite
bandits:
  - kind: benchmarks.rival:Wabbit
    arm_set: [joint, rules, plans]
    hold: 100
    explore: [epsilon 0.01, epsilon 0.1, squarecb 10, squarecb 100, bag]
    rate: [0.005, 0.05, 0.5]
  # Beyond the edge of that grid, where its best lay.
  - {kind: "benchmarks.rival:Wabbit", arm_set: plans, hold: 100, explore: [squarecb 100, squarecb 1000, bag], rate: [2, 10]}
  - {kind: thompson, arm_set: plans, hold: 100, spread: 0.02}
  - {kind: thompson, arm_set: [rules, plans], hold: [50, 100, 200], spread: [0.05, 0.1, 0.25]}
