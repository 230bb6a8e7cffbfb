seeds: 1
turns: 1500
episodes_csv: false
turns_csv: false
scores: false
agent:
- scripted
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
- name: mixed
  base: classic
  maze: generated
  size: 15
  loops: 3
  bears: 2
  episode_turns: 400
  context: 64
  map_note: false
  note_size: 9
  interrupt: 0.12
  slip: 0.1
  distraction: 0.1
  wrong_note: 0.1
  reward: progress
  op_cost: 0.1
  goal_reward: 30.0
  success_weight: 0.2
bandits:
- name: uniform
  kind: uniform
  hold: 1
- name: ucb1
  kind: ucb1
  c: 1.4142135623730951
  hold: 1
- name: default
  kind: default
  spread: 1.0
  hold: 1
versions:
  bearsword: 0.1.0
  simulation: 0
  suite: 1
  results: 1
  python: 3.11.7
  numpy: 2.4.6
  numba: 0.68.1
  gymnasium: 1.4.0
