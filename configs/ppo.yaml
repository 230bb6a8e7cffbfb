# PPO schedulers beside learners that start cold. Train them first (see docs/sweeps.md):
#   for name in classic large; do bearsword train --scenario $name --out trained/ppo-$name.json; done
seeds: 32
turns: 20000
scenarios: [classic, large, irregular]
bandits:
  - {name: ppo-classic, warm_start: ../trained/ppo-classic.json}
  - {name: ppo-large, warm_start: ../trained/ppo-large.json}
  - default
