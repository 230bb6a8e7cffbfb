# One short run of the offline mock model, for a tape to look at.
agent: {model: mock}
seeds: 1
turns: 150
scenarios: [classic]
bandits: [default]
