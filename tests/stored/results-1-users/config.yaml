seeds: 1
turns: 200
episodes_csv: false
turns_csv: false
scores: false
agent:
- scripted
scenarios:
- name: few
  task: conversation
  read_cost: 0.01
  append_cost: 0.01
  summary_cost: 0.01
  op_cost: 0.02
  returning: true
  context: 20
  search: words
  embedder: local
  summariser: model
  summary_loss: 0.2
  token_cost: 0.1
  with_evidence: 1.0
  without_evidence: 0.0
  note_harm: 0.0
  users: 4
  notes: messages
  lossy_writes: false
  filler: true
  replies: agent
  repeat_evidence: 0.7
  repeat_other: 0.1
bandits:
- name: each-turn
  kind: each-turn
  hold: 1
- name: flush
  kind: flush
  hold: 1
versions:
  bearsword: 0.2.0
  simulation: 1
  suite: 4
  results: 1
  python: 3.11.7
  numpy: 2.4.6
  numba: 0.68.1
  gymnasium: 1.4.0
