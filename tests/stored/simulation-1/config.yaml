seeds: 1
turns: 1500
scores: false
scenarios:
- classic
- {name: mixed, maze: generated, loops: 3, bears: 2, context: 64, map_note: false, note_size: 9, interrupt: 0.12, slip: 0.1,
   distraction: 0.1, op_cost: 0.1, summary_loss: 0.1, summary_cells: 60, force: [prompt, inject, branch]}
bandits: [uniform, ucb1, default]
