# bearsword workflow run examples/vote.yaml --model MODEL
name: Ask five times
env:
  question: A bear walks 3 km north, 4 km east, and straight home. How many km has it walked?
  answer: ""
  sure: 0
steps:
  - name: Answer
    tool: setvar
    with: {name: answer}
    aux_prompt: ${{question}} Give the number alone.
    vote: {samples: 5, temperatures: [0.5, 1], agreement: sure}
  - tool: memory_new
    if: sure < 0.6
    with: {title: Check by hand, text: "${{question}}"}
