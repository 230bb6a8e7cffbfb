maze_task: |-
  You are in a maze. Reach the goal in as few turns as you can.
  $legend
  A position is (x, y): x counts columns from 0 at the left, and y counts rows from 0 at the top. Up lowers y.
  Each turn you see the 5x5 cells around you, with you in the middle, and take one action with `command`.
  Something is near when it is on your cell or one step away. `take` picks up a near sword. `fight` kills a near bear if
  you hold a sword. Walking into a bear, or fighting one unarmed, sends you back to the start.
  A note may describe up to ${note_size}x$note_size cells around the place where you made it.
maze_again: You have been in this maze before, and your notes on it are kept. Its bears and swords are back in place.
maze_lessons: Notes with the keyword lesson hold what you learned in earlier episodes.
maze_won: You reached the goal after $turns turns.
maze_not_won: You had not reached the goal after $turns turns.
maze_sent: Sent. Your next view shows what came of it.
maze_goal: You have not reached the goal yet. It is the cell Ｇ.
map_title: The full map
map: |-
  The top left cell is (0, 0). ？ is a bear or a sword.
  $map
bear_hint_title: About bears
bear_hint: |-
  Never walk into a bear. Stand next to it and fight, but only with a sword.
  keyword: bear
sword_hint_title: About swords
sword_hint: |-
  Walking over a sword does not pick it up. Stand on it or next to it and take it.
  keyword: sword
quiz: |-
  Here is the full map. Give the position of the goal and of every ？.
  $map
quiz_right: Right.
quiz_wrong: 'Not quite. The goal is at $goal, and the ？ are at: $marks'
