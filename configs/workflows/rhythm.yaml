name: A fixed rhythm
description: Read at every third turn, and summarise at every sixth.
steps:
  - if: turn % 3 == 1
    tool: memory_read
  - if: turn % 6 == 0
    tool: memory_new
    aux_prompt: Summarise your last few moves in a new note.
