seeds: 1
turns: 50
episodes_csv: false
turns_csv: true
scores: true
agent:
- name: openai/gpt-4o-mini(embedder=hashed)
  model: openai/gpt-4o-mini
  force: prompt
  voluntary: true
  core: true
  plan: true
  scratchpad: true
  overflow: trim
  quiz: false
  language: en
  prompts: {}
  embedder: hashed
  tool_calls: native
  rounds: 6
  max_tokens: 4096
  options: {}
  api_base: http://127.0.0.1:43469/v1
  api_key_env: LOOPBACK_KEY
  timeout: 120.0
  retries: 5
scenarios:
- name: classic
  base: classic
  maze: classic
  size: 15
  loops: 0
  bears: 1
  episode_turns: 400
  context: 4
  map_note: true
  note_size: 127
  interrupt: 0.0
  slip: 0.49
  distraction: 0.0
  wrong_note: 0.1
  reward: progress
  op_cost: 0.15
  goal_reward: 30.0
  success_weight: 0.2
bandits:
- name: fixed(arm=0)
  kind: fixed
  arm: 0
  hold: 1
limits:
  calls: 3
  tokens: 5000000
  cost: 2.0
concurrency: 8
tapes: true
versions:
  bearsword: 0.1.0
  simulation: 0
  suite: 1
  results: 1
  python: 3.11.7
  numpy: 2.4.6
  numba: 0.68.1
  gymnasium: 1.4.0
