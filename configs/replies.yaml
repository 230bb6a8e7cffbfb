# `default` on a real model's own replies, with no rewards. benchmarks/replies.py reads the results.
# It needs `bearsword data realmem`, and SmolLM2-1.7B-Instruct served by Ollama on this port.
seeds: 1
turns: 152
scores: false
turns_csv: true
agent:
  name: smol-1.7B
  model: ollama_chat/smol-1.7B
  api_base: http://127.0.0.1:18432
  options: {num_ctx: 8192}
  temperature: 0
  max_tokens: 80
  timeout: 900
scenarios:
  - name: realmem
    data: ../data/realmem/Lin_Wanyu_dialogues_256k.json
    filler: false
    context: 1
    replies: agent
    reward_rate: 0
bandits: default
