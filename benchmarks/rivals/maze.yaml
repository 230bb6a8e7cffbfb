# Vowpal Wabbit with the settings that did best in the two tuning files, on each set of arms.
seeds: 8
scenarios: maze-suite
bandits:
  - default
  - {name: twelve arms, kind: "benchmarks.rival:Wabbit", hold: 100, explore: squarecb 100, rate: 0.5}
  - {name: rules, kind: "benchmarks.rival:Wabbit", arm_set: rules, hold: 100, explore: squarecb 100, rate: 0.5}
  - {name: plans, kind: "benchmarks.rival:Wabbit", arm_set: plans, hold: 100, explore: squarecb 100, rate: 0.5}
