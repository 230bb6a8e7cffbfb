# The first 2,000 turns, from a cold start.
seeds: 128
turns: 2000
scenarios: maze-suite
bandits:
  - default
  - discovery
  # The single schedules that did best in tuning-fixed.yaml.
  - {name: best period, kind: periods, read: 3, write: 3, write_kind: append}
  - {name: best rule, kind: rule, write: 3, write_kind: append}
