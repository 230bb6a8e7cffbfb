# MiniGrid's memory task in words, played by a scripted policy. It needs `pip install minigrid`.
seeds: 4
turns: 2000
agent: {policy: examples.minigrid_memory:policy}
scenarios:
  - {name: MemoryS13, task: text, env: examples.minigrid_memory:MemoryInWords, context: 4, op_cost: 0.002}
bandits: [default, each-turn, flush, {kind: fixed, arm: 0, name: no memory}]
