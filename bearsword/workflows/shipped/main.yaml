name: Main
description: Runs at every turn of the maze.
steps:
  # How to search, how to write, and the full map. A note that the scenario lacks is skipped.
  - {tool: memory_read, with: {memory_id: 9998}, prob: 0.1, pin: stack}
  - {tool: memory_read, with: {memory_id: 9997}, prob: 0.1, pin: stack}
  - {tool: memory_read, with: {memory_id: 9999}, prob: 0.1, pin: stack}
  - {tool: subtool_show, with: {path: /maze}, prob: 0.1, pin: stack}
  - {tool: memory_read, times: 3, prob: 0.5, pin: stack}
  - {tool: /sys/workflow_do, with: {workflow_id: keywords}, prob: 0.05, pin: stack}
  - tool: memory_new OR memory_update_string OR memory_append_string
    aux_prompt: Write down what you have just learned.
    prob: 0.4
    pin: stack
  - {tool: memory_new, aux_prompt: Summarise your last few moves in a new note., prob: 0.1, pin: stack}
  - {tool: command, pin: write}
