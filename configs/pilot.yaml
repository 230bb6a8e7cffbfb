# A pilot for `bearsword fit`: no memory, light memory and heavy memory. docs/calibration.md explains it.
# Put your own model in the mock's place. The last three keys of the scenario shape only the mock.
seeds: 1
turns: 2000
agent: {model: mock}
scenarios:
  - {name: conversation, without_evidence: 0.1, with_evidence: 0.8, note_harm: 0.05}
bandits:
  - {kind: fixed, arm: 0, name: no-memory}
  - {kind: fixed, arm: 4, name: "2 notes, every message"}
  - each-turn
