# Twelve scenarios outside the suite. `default` was tuned on them, with other seeds.
seeds: 32
scenarios:
  - {name: steady-classic, slip: 0.1, context: 3}
  - {name: classic-no-map, map_note: false, slip: 0.2, context: 6, op_cost: 0.1}
  - {name: loops, base: large, size: 17, loops: 6, context: 10}
  - {name: bears, base: large, size: 13, bears: 3, context: 5, slip: 0.2}
  - {name: wide-map, base: large, size: 21, map_note: true, context: 7, op_cost: 0.2}
  - {name: cheap, base: large, size: 19, context: 6, op_cost: 0.04}
  - {name: dear, base: large, size: 11, context: 12, op_cost: 0.4}
  - {name: long-context, base: large, size: 13, context: 48}
  - {name: rare-wipes, base: large, size: 17, context: 200, interrupt: 0.04}
  - {name: clumsy, base: large, size: 13, context: 9, wrong_note: 0.3, distraction: 0.1, op_cost: 0.08}
  - {name: narrow-notes, base: large, size: 13, note_size: 11, context: 10, op_cost: 0.08}
  - {name: goal-map, base: large, size: 13, map_note: true, context: 5, reward: goal, op_cost: 0.1}
bandits:
  - default
  - discovery
  - {kind: linucb, arm_set: periods, hold: 100, spread: 0.5, ridge: 10, name: linucb}
  - {kind: thompson, arm_set: periods, hold: 100, spread: 0.1, name: thompson}
  - {kind: thompson, arm_set: rules, hold: 100, spread: 0.1, name: thompson over rules}
  - {kind: rule, write: 3, write_kind: append, name: best rule}
