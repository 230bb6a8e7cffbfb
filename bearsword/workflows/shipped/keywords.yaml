name: Tag notes with keywords
description: Follow the recipe for tagging a few notes, so that they are easier to find.
pin: write
steps:
  - tool: memory_read
    with: {memory_id: 9994}
  - tool: subwork_done
    aux_prompt: Carry out the recipe that you have just read. Then say that you are done.
    rounds: 10
