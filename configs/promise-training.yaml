# Where the learner of promise.yaml is trained: the other half of LoCoMo, with the simulated assistant.
scenarios:
  - {name: locomo, data: ../data/locomo/locomo10.json, half: tune, context: 2, summary_cost: 0.026}
