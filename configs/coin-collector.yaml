seeds: 1
turns: 600
agent: {policy: examples.coin_collector:policy}
scenarios:
  - {name: coins, task: text, env: examples.coin_collector:CoinCollector, context: 4, episode_turns: 50, op_cost: 0.002, visits: 4, keep_notes: true, timeout: 300}
bandits: [each-turn, flush, {kind: fixed, arm: 0, name: no memory}]
