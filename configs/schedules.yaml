# Learned, fixed and self-made schedules in one table: bearsword run configs/schedules.yaml --out results/schedules
# The mock edits its own schedule at random. To learn something from `self`, name a real model here.
agent: {model: mock}
seeds: 8
turns: 1000
tapes: false   # They would take 230 MB. A paid model needs them: remove this line.
scenarios: [classic]
bandits:
  - uniform
  - thompson
  - workflows/learned.yaml   # prob: learn on a read and on a write
  - workflows/rhythm.yaml    # fixed periods
  - workflow:main            # the original schedule, with fixed chances
  - self                     # the same, and the model may edit it
