# The rival's settings for conversations.yaml, chosen on other seeds and on the other half of the data.
seeds: [5000]
turns: 6000
scores: false
scenarios:
  - {name: conversation, base: conversation, half: tune}
  - {name: locomo, data: ../../data/locomo/locomo10.json, half: tune}
  - {name: prefeval, data: ../../data/prefeval, half: tune}
bandits:
  - {kind: "benchmarks.rival:Wabbit", explore: &ways [epsilon 0.01, squarecb 100, squarecb 1000], rate: &rates [0.005, 0.05, 0.5]}
  - {kind: "benchmarks.rival:Wabbit", explore: *ways, rate: *rates, write: flush}
  - {kind: "benchmarks.rival:Wabbit", explore: *ways, rate: *rates, hold: 100, arm_set: [joint, plans]}
