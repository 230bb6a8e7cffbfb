# The table in docs/text.md. `benchmarks/outside` installs MiniGrid and TextWorld, runs this and prints the table.
seeds: 8
turns: 5000
agent: {policy: benchmarks.outside_table:policy}
scenarios:
  - {name: MemoryS13, task: text, env: examples.minigrid_memory:MemoryInWords, context: 4, op_cost: [0.002, 0.02]}
  - name: coins
    task: text
    env: examples.coin_collector:CoinCollector
    context: 4
    op_cost: 0.002
    episode_turns: 50
    visits: [1, 4]
    keep_notes: true
    timeout: 300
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
