# Two columns of the table in docs/tasks.md, which `benchmarks/outside` prints. TextWorld takes a millisecond a turn.
seeds: 4
turns: 2500
agent: {policy: examples.coin_collector:policy}
scenarios:
  - name: coins
    task: text
    env: examples.coin_collector:CoinCollector
    context: 4
    op_cost: 0.002
    episode_turns: 50
    visits: [1, 4]
    keep_notes: true
    timeout: 300  # The first run makes the games.
bandits:
  - default
  - {kind: thompson, arm_set: periods, hold: 100, spread: 0.1, name: thompson over periods}
  - thompson
  - ucb1
  - linucb
  - history-credit
  - memcon
  - each-turn
  - flush
  - rule
  - uniform
  - {kind: fixed, arm: 0, name: no memory}
