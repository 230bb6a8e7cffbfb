# Scenarios whose simulated agent was fitted to a model's tapes. Running them costs nothing.
#
# mock in conversation: 597 answers to 190 different questions, from 3 runs.
#   without_evidence: 0.018 (95% interval 0.004 to 0.052)
#     Success on a question when none of its evidence is in the prompt.
#   with_evidence: 0.868 (95% interval 0.804 to 0.924)
#     Success when all of its evidence is there, and no other note.
#   note_harm: 0.005 (95% interval 0.000 to 0.017)
#     The share of the evidence's benefit that each other note takes away.
#   How well the model summarises is not fitted: the simulation keeps its own summaries.
scenarios:
- name: mock in conversation
  task: conversation
  read_cost: 0.01
  append_cost: 0.018
  summary_cost: 0.09
  op_cost: 0.02
  context: 20
  search: words
  embedder: local
  summariser: model
  summary_loss: 0.2
  token_cost: 0.1
  with_evidence: 0.8676
  without_evidence: 0.0184
  note_harm: 0.0054
# Written by bearsword, checksum bac866d3
