# The search that gave each baseline in suite.yaml its hold, arm_set and settings. No result is reported on these seeds.
seeds: [5000, 5001, 5002, 5003]
scenarios: maze-suite
bandits:
  - {kind: thompson, arm_set: &sets [joint, factored, rates, periods], hold: [25, 100, 400], spread: [0.25, 0.75]}
  - {kind: ucb1, arm_set: *sets, hold: &holds [25, 100], c: [0.01, 0.1]}
  - {kind: kl-ucb, arm_set: *sets, hold: *holds, c: [0.003, 0.05]}
  - {kind: epsilon-greedy, arm_set: *sets, hold: *holds, epsilon: [0.01, 0.05]}
  - {kind: linucb, arm_set: *sets, hold: *holds, spread: [0.5, 1.5], ridge: 10}
  - {kind: lin-thompson, arm_set: *sets, hold: *holds, spread: [0.25, 0.75], ridge: 10}
  - {kind: history-credit, arm_set: *sets, hold: [10, 50], rate: [0.1, 0.3], decay: 0.25}
  - {kind: thompson-beta, arm_set: *sets, hold: &short [1, 25]}
  - {kind: exp3, arm_set: *sets, hold: *short, gamma: [0.1, 0.5]}
  - {kind: memcon, arm_set: *sets, hold: *short, c: [0.05, 1.4]}
  - {kind: history-original, arm_set: *sets, hold: *short, temperature: [0.01, 1]}
  # Thompson sampling, lent the arms of `default`.
  - {kind: thompson, arm_set: rules, hold: [50, 100, 200], spread: [0.25, 0.5]}
  # Further out, where the best of the above lay on an edge.
  - {kind: linucb, arm_set: periods, hold: [100, 200], spread: [0.1, 0.25], ridge: 10}
  - {kind: lin-thompson, arm_set: periods, hold: [100, 200], spread: 0.1, ridge: 10}
  - {kind: thompson, arm_set: [periods, rules], hold: [100, 200], spread: 0.1}
  - {kind: ucb1, arm_set: periods, hold: [100, 200], c: 0.003}
  - {kind: kl-ucb, arm_set: periods, hold: [100, 200], c: 0.0005}
  - {kind: epsilon-greedy, arm_set: periods, hold: [100, 200], epsilon: 0.003}
  - {kind: history-credit, arm_set: periods, hold: [50, 100], rate: 0.6, decay: 0.25}
