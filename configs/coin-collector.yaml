# TextWorld's coin collector, played by a scripted policy. It needs `pip install textworld`.
seeds: 2
turns: 1000
agent: {policy: examples.coin_collector:policy}
scenarios:
  - name: coins, four visits
    task: text
    env: examples.coin_collector:CoinCollector
    context: 4
    op_cost: 0.002
    episode_turns: 50
    visits: 4
    keep_notes: true
    timeout: 300  # The first run makes the games.
bandits: [default, each-turn, flush, {kind: fixed, arm: 0, name: no memory}]
