# Does forcing memory use help a real model, or derail it?
#
# One schedule (a read every third turn, a summary every sixth) is forced in each of three ways, and not at all.
# Every run of a seed meets the same mazes, so pairs.csv gives paired differences against force=none.
# Look at the price first:  bearsword run configs/real-model.yaml --dry-run
# It takes about $9, and its limits allow $14. docs/models.md says how it was sized.
seeds: 36
turns: 80
episodes_csv: true # counts blocked moves and deaths
agent:
  name: llm
  model: gemini/gemini-3.5-flash-lite # needs GEMINI_API_KEY; any LiteLLM model will do, and so will mock
  force: [none, prompt, inject, branch]
  # These would let the model keep its own notes in every prompt, and so hide what forcing does.
  plan: false
  core: false
  scratchpad: false
scenarios:
  - {name: classic, op_cost: 0} # the question is about the moves, so memory is free
bandits:
  - {kind: periods, read: 3, write: 6, name: schedule}
limits: {calls: 23_000, tokens: 36_000_000, cost: 14}
