name: Learned chances
description: A learner sets how often to read and how often to write.
steps:
  - tool: memory_read
    prob: learn
  - tool: memory_new
    aux_prompt: Summarise your last few moves in a new note.
    prob: learn
