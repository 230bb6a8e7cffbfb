# The whole promise, on a real model. docs/calibration.md has the method and the results. First:
#   bearsword data locomo
#   bearsword train --learner default --config configs/promise-training.yaml --out trained/promise.json
seeds: 1
turns: 1320
scores: false
concurrency: 1
turns_csv: true
limits: {calls: 4000}
agent:
  name: smol-360M
  model: ollama_chat/smol-360M
  api_base: http://127.0.0.1:18432
  temperature: 0
  max_tokens: 24
  timeout: 600
  options: {num_ctx: 2048, num_thread: 1}
scenarios:
  - {name: locomo, data: ../data/locomo/locomo10.json, half: report, context: 2, summary_cost: 0.026, summariser: data}
bandits:
  - {name: default, warm_start: ../trained/promise.json, frozen: true}
  - each-turn
  - {kind: fixed, arm: 0, name: no-memory}
