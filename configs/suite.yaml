# The headline table. Each baseline has the hold, arm_set and settings that did best in tuning.yaml, on other seeds.
seeds: 32
scenarios: maze-suite
bandits:
  - default
  - discovery
  - {name: linucb, kind: linucb, arm_set: periods, hold: 100, spread: 0.5, ridge: 10}
  - {name: ucb1, kind: ucb1, arm_set: periods, hold: 100, c: 0.01}
  - {name: kl-ucb, kind: kl-ucb, arm_set: periods, hold: 100, c: 0.0005}
  - {name: thompson, kind: thompson, arm_set: periods, hold: 100, spread: 0.1}
  - {name: epsilon-greedy, kind: epsilon-greedy, arm_set: periods, hold: 100, epsilon: 0.003}
  - {name: lin-thompson, kind: lin-thompson, arm_set: periods, hold: 100, spread: 0.1, ridge: 10}
  - {name: history-credit, kind: history-credit, arm_set: periods, hold: 100, rate: 0.6, decay: 0.25}
  - {name: history-original, kind: history-original, arm_set: rates}
  - {name: memcon, kind: memcon, arm_set: rates, c: 1.4}
  - {name: exp3, kind: exp3, arm_set: rates, gamma: 0.1}
  - {name: thompson-beta, kind: thompson-beta, arm_set: rates}
  # How much of our learners' lead is their arms? benchmarks/rivals/maze-tuning.yaml chose these settings.
  - {name: thompson over plans, kind: thompson, arm_set: plans, hold: 100, spread: 0.05}
  - {name: thompson over rules, kind: thompson, arm_set: rules, hold: 100, spread: 0.1}
  # The single schedules that did best in tuning-fixed.yaml.
  - {name: best period, kind: periods, read: 3, write: 3, write_kind: append}
  - {name: best rule, kind: rule, write: 3, write_kind: append}
  # As the textbook and the original have them: a new arm each turn.
  - {name: textbook thompson, kind: thompson}
  - {name: textbook ucb1, kind: ucb1}
  - {name: the original, kind: history-original}
