# Does the simulated assistant rank schedules as a real model does? docs/calibration.md has the method and the result.
# It needs `bearsword data locomo`, and SmolLM2-360M-Instruct in Ollama under the name below.
seeds: 1
turns: 1320
scores: false
concurrency: 1
limits: {calls: 4000}
agent:
  - scripted
  - name: smol-360M
    model: ollama_chat/smol-360M
    api_base: http://127.0.0.1:18432
    temperature: 0
    max_tokens: 24
    timeout: 600
    options: {num_ctx: 2048, num_thread: 1}
scenarios:
  - {name: locomo, data: ../data/locomo/locomo10.json, half: report, context: 2, summariser: data}
bandits:
  - {kind: fixed, arm: 0, name: no-memory}
  - {kind: periods, read: 1, read_count: 1, write: 4, write_kind: append, name: "2 notes, every 4th message"}
  - {kind: periods, read: 1, read_count: 1, write: 2, write_kind: append, name: "2 notes, every 2nd message"}
  - {kind: fixed, arm: 4, name: "2 notes, every message"}
  - {kind: fixed, arm: 8, name: "5 notes, all facts"}
  - each-turn
