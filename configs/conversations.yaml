# Learners, and the schedules that people deploy, on conversations. docs/conversations.md has the results.
# The last four scenarios need `bearsword data locomo` and `bearsword data prefeval`.
# `default` was tuned on the other half of each set.
seeds: 16
scenarios:
  - {name: conversation, half: report}
  - {name: cheap-summaries, half: report}
  - {name: dear-summaries, half: report}
  - {name: short-context, half: report}
  - {name: long-context, half: report}
  - {name: not-worth-it, half: report}
  - {name: locomo, data: &locomo ../data/locomo/locomo10.json, half: report}
  - {name: prefeval, data: &prefeval ../data/prefeval, half: report}
  - {name: locomo-appends, base: locomo, data: *locomo, half: report, summary_cost: 1}
  - {name: prefeval-appends, base: prefeval, data: *prefeval, half: report, summary_cost: 1}
bandits:
  - each-turn
  - flush
  - {kind: periods, read: 1, read_count: 3, write: 10, name: every 10 turns}
  - question-mark
  - {kind: fixed, arm: 0, name: no memory}
  - default
  - {kind: thompson, arm_set: periods, hold: 100, spread: 0.25, name: thompson over periods}
  - linucb
