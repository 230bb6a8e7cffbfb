# Two columns of the table in docs/tasks.md, which `benchmarks/outside` prints.
seeds: 8
turns: 5000
agent: {policy: examples.minigrid_memory:policy}
scenarios:
  - {name: MemoryS13, task: text, env: examples.minigrid_memory:MemoryInWords, context: 4, op_cost: [0.002, 0.02]}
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
