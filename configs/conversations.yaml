# Learners, and the schedules that people deploy, on conversations. docs/conversations.md has the results.
# The last two scenarios need `bearsword data locomo` and `bearsword data prefeval`.
seeds: 16
scenarios:
  - conversation-suite
  - {name: locomo, data: ../data/locomo/locomo10.json}
  - {name: prefeval, data: ../data/prefeval}
bandits:
  - each-turn
  - flush
  - {kind: periods, read: 1, read_count: 3, write: 10, name: every 10 turns}
  - question-mark
  - {kind: fixed, arm: 0, name: no memory}
  - default
  - {kind: thompson, arm_set: periods, hold: 100, spread: 0.25, name: thompson over periods}
  - linucb
