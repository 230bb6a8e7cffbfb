# The search that gave each baseline in suite.yaml its hold, arm_set and settings. No result is reported on these seeds.
seeds: [5000, 5001, 5002, 5003, 5004, 5005, 5006, 5007, 5008, 5009, 5010, 5011]
scenarios: suite
bandits:
  - {kind: thompson, arm_set: &sets [joint, factored, rates, periods], hold: &holds [1, 25, 100, 400], spread: [0.5, 1]}
  - {kind: thompson, arm_set: [rates, periods], hold: [10, 50, 200], spread: [0.25, 0.5, 0.75, 1, 1.5]}
  - {kind: ucb1, arm_set: *sets, hold: *holds, c: [0.05, 0.15, 0.5, 1.414]}
  - {kind: kl-ucb, arm_set: *sets, hold: *holds, c: [0.03, 0.15, 1]}
  - {kind: thompson-beta, arm_set: *sets, hold: [1, 10, 25, 100]}
  - {kind: epsilon-greedy, arm_set: *sets, hold: *holds, epsilon: [0.03, 0.1]}
  - {kind: exp3, arm_set: *sets, hold: [1, 10, 50], gamma: [0.05, 0.2, 0.5]}
  - {kind: linucb, arm_set: *sets, hold: [1, 25, 100], spread: [0.5, 1.5], ridge: [1, 10]}
  - {kind: lin-thompson, arm_set: *sets, hold: [1, 25, 100], spread: [0.5, 1], ridge: [1, 10]}
  - {kind: memcon, arm_set: *sets, hold: [1, 10, 50], c: [0.03, 0.2, 1.4]}
  - {kind: history-credit, arm_set: *sets, hold: [1, 5, 25], rate: [0.01, 0.04, 0.15], decay: [0.5, 0.9]}
  - {kind: history-original, arm_set: *sets, hold: [1, 25], temperature: [0.01, 0.1, 1]}
  # Further out, where the best of the above lay on an edge.
  - {kind: linucb, arm_set: periods, hold: [50, 100, 200], spread: [1, 2, 3, 5], ridge: [10, 30, 100]}
  - {kind: lin-thompson, arm_set: periods, hold: [100, 200], spread: [0.25, 0.5, 1], ridge: [30, 100]}
  - {kind: ucb1, arm_set: periods, hold: [50, 100, 200], c: [0.01, 0.03, 0.08]}
  - {kind: kl-ucb, arm_set: periods, hold: [25, 50, 100], c: [0.003, 0.01]}
  - {kind: thompson, arm_set: periods, hold: 100, spread: [0.1, 0.25, 0.35]}
  - {kind: epsilon-greedy, arm_set: periods, hold: [50, 100, 200], epsilon: [0.01, 0.05]}
  - {kind: history-credit, arm_set: periods, hold: [25, 50], rate: [0.1, 0.3], decay: [0, 0.25]}
  # The same learners, lent the arms of `default`.
  - {kind: thompson, arm_set: rules, hold: [50, 100, 200], spread: [0.25, 0.5, 1]}
  - {kind: ucb1, arm_set: rules, hold: [50, 100, 200], c: [0.01, 0.05, 0.1]}
  - {kind: linucb, arm_set: rules, hold: [100, 200], spread: [1, 2], ridge: 10}
