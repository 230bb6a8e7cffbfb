name: Review the schedule
description: Look at your schedule and at how it is doing, then change it if you see a reason to.
pin: write
steps:
  - tool: /sys/bandit_list
  - tool: /sys/bandit_statistics
  - tool: /sys/bandit_schedule OR /sys/bandit_schedule_memory_read OR /sys/bandit_schedule_workflow OR skip
    aux_prompt: >-
      This is the schedule that makes you use your tools. Each read and write costs reward and pushes something older
      out of your context. Make one entry rarer if it has not helped, or more frequent if you keep forgetting things.
      The manuals under /sys show how to write workflows of your own.
