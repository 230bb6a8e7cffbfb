# The search for the one schedule that does best over the whole suite. No result is reported on these seeds.
seeds: [5000, 5001, 5002, 5003]
scenarios: maze-suite
bandits:
  - {kind: fixed, arm: [0, 1, 2, 3, 4, 5, 7, 8]}
  - {kind: rates, read: [0.15, 0.3], write: [0.15, 0.5], write_kind: [summary, append]}
  - {kind: periods, read: [0, 3, 4, 6], write: [4, 7]}
  - {kind: periods, read: [3, 4, 6], write: [4, 7], read_count: 2}
  - {kind: periods, read: [2, 3, 4, 5, 6], write: [2, 3, 4], write_kind: append}
  - {kind: rule, read_count: [1, 2], write: [before-forgetting, 4, 6, 10], revisit: [0, 4]}
  - {kind: rule, write: [2, 3, 4], revisit: [0, 2, 4, 8, 32], write_kind: append}
