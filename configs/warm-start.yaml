# The first 2,000 turns, from a warm start and a cold one. First train on scenarios outside the suite:
#   bearsword train --learner default --config configs/other-scenarios.yaml --out trained/default.json
seeds: 128
turns: 2000
scores: false
scenarios: maze-suite
bandits:
  - {name: warm, warm_start: ../trained/default.json}
  - {name: frozen, warm_start: ../trained/default.json, frozen: true}
  - {name: cold, kind: default}
  # The single schedules that did best in tuning-fixed.yaml.
  - {name: best period, kind: periods, read: 3, write: 3, write_kind: append}
  - {name: best rule, kind: rule, write: 3, write_kind: append}
