# Vowpal Wabbit with the settings that did best in conversation-tuning.yaml. It is slow, so there are few seeds.
seeds: 4
scenarios:
  - {name: conversation, half: report}
  - {name: cheap-summaries, half: report}
  - {name: dear-summaries, half: report}
  - {name: short-context, half: report}
  - {name: long-context, half: report}
  - {name: not-worth-it, half: report}
  - {name: locomo, data: ../../data/locomo/locomo10.json, half: report}
  - {name: prefeval, data: ../../data/prefeval, half: report}
bandits:
  - default
  - {name: twelve arms, kind: "benchmarks.rival:Wabbit", explore: squarecb 100, rate: 0.5}
  - {name: reads with flush, kind: "benchmarks.rival:Wabbit", explore: squarecb 1000, rate: 0.5, write: flush}
