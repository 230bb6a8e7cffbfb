# The search for the one schedule that does best over the whole suite. No result is reported on these seeds.
seeds: [5000, 5001, 5002, 5003, 5004, 5005]
scenarios: suite
bandits:
  - {kind: fixed, arm: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]}
  - {kind: rates, read: [0.1, 0.25, 0.4, 0.6], write: [0, 0.1, 0.2, 0.4], read_count: [1, 2]}
  - {kind: periods, read: [2, 3, 4, 6, 8], write: [0, 3, 4, 6, 8, 12], read_count: [1, 2]}
  - {kind: periods, read: [2, 3, 4], write: [2, 3, 4], write_kind: append}
  - {kind: rule, read_count: [1, 2], write: [before-forgetting, 4, 6, 8, 12], revisit: [0, 2, 3]}
