# Why did the original not learn? Its reward, its baseline and its temperature, repaired in every combination.
seeds: 32
turns: 20_000
scenarios:
  - {base: classic, reward: [original, progress]}
bandits:
  - {kind: history-original, baseline: [0, 0.02], temperature: [1, 0.1, 0.01]}
  # A fourth repair, chosen on the seeds of tuning.yaml: credit reaches back a few turns, and values forget slowly.
  - {kind: history-original, baseline: 0.02, temperature: 0.01, beta: 0.3, alpha: 0.001}
  - history-credit
  - default
  - uniform
