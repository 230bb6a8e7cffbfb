# Learners on a task of your own. Run it from the folder that holds examples/.
seeds: 8
turns: 3000
scenarios:
  - {name: cafe, task: examples.cafe_task:Cafe, op_cost: 0.05}
bandits:
  - {kind: linucb, spread: 0.5}
  - {kind: thompson, arm_set: periods, hold: 20}
  - rule
  - ucb1
  - uniform
