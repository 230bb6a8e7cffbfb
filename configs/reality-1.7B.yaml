# Two schedules of reality.yaml again, with SmolLM2-1.7B-Instruct.
seeds: 1
turns: 1320
scores: false
concurrency: 1
agent:
  - scripted
  - name: smol-1.7B
    model: ollama_chat/smol-1.7B
    api_base: http://127.0.0.1:18433
    temperature: 0
    max_tokens: 24
    timeout: 600
    options: {num_ctx: 2048, num_thread: 1}
scenarios:
  - {name: locomo, data: ../data/locomo/locomo10.json, half: report, context: 2, summariser: data}
bandits:
  - {kind: fixed, arm: 0, name: no-memory}
  - each-turn
