# The first 2,000 turns, from a warm start and a cold one. First train on scenarios outside the suite:
#   bearsword train --learner default --config configs/other-scenarios.yaml --out trained/default.json
seeds: 256
turns: 2000
scenarios: suite
bandits:
  - {name: warm, warm_start: ../trained/default.json}
  - {name: frozen, warm_start: ../trained/default.json, frozen: true}
  - {name: cold, kind: default}
  # The single schedules that did best in tuning-fixed.yaml.
  - {name: best period, kind: periods, read: 4, read_count: 2, write: 6}
  - {name: best rule, kind: rule, read_count: 2, write: 6}
