# A bearsword sweep: every bandit, on every scenario, for every seed. Every key has a default.
# A list where one value belongs is a grid: each value gets its own runs.

seeds: 32            # 0 to 31, or a list such as [7, 8, 9]
turns: 20_000        # in each run, over many episodes

# Who plays: scripted; my_module:MyAgent; {model: mock}; {model: gemini/gemini-3.5-flash-lite}; or a list of these.
# A paid model needs far fewer seeds and turns. `bearsword run THIS_FILE --dry-run` says how many its limits allow.
agent: scripted

scenarios:
  # Named scenarios: classic, large, large-map, small-notes, unreliable, distracting, no-need, shrinking,
  # goal-only, irregular, nearly-free, tiny-context, poor-summaries and branched: together, "maze-suite".
  - classic
  # An assistant in long chats: conversation, or all of "conversation-suite". Or your own chats, or your own task:
  # - {base: conversation, name: mine, data: chats.jsonl}
  # - {task: my_module:MyTask, op_cost: 0.05}
  # Your own. Keys that you leave out are those of `base`, which defaults to classic.
  - name: tight
    base: large        # a generated maze; or give layout_file: my_map.txt
    size: 15
    map_note: false    # whether the full map is a note from the start
    context: 6         # exchanges that the agent keeps: a view with its move, a read or a write
    op_cost: 0.15      # the price of a read or a write
    episode_turns: 400
    reward: progress   # or goal, or original

bandits:
  - default
  - ucb1
  - {kind: thompson, hold: [1, 50]}                  # hold: keep each choice for this many turns
  - {kind: thompson, arm_set: periods, hold: 50}     # arm_set: joint, factored, rates, periods, rules or plans
  - {kind: rates, read: 0.4, write: 0.3, name: sometimes}
  - {kind: fixed, arm: 0, name: never}
  - uniform
  # - my_module:MyBandit                             # a class in the working folder

episodes_csv: false  # also write a row for each episode
turns_csv: false     # also write a row for each turn, with the observation
