text_task: |-
  You act in a text environment. You see at most $context of your earlier turns, and any notes that are brought back.
  $instructions
text_act: Reply with your next action, and nothing else.
text_choose: Reply with one of these actions, and nothing else.
