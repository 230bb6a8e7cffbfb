# Plain Bernoulli arms, on which the regrets of UCB1, Thompson sampling and KL-UCB have been published.
seeds: 1000
turns: 1000
scenarios:
  - {name: nine-arms, means: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]}
bandits: [ucb1, thompson-beta, kl-ucb, thompson, exp3, epsilon-greedy]
