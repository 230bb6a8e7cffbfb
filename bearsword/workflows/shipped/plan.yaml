name: Plan with a solver
description: Write a task in PDDL, have a solver plan it, and perhaps carry the plan out.
pin: write
global: [goal, domain, seconds, carry_out, solution, succeeded]
env:
  goal: ""          # The task in words: how things stand, and what is wanted.
  domain: ""        # In PDDL. Where it is empty, the model writes one.
  seconds: 20
  carry_out: false  # Whether the model then takes each action with its own tools.
  solution: ""
  succeeded: false
  action: ""        # The one in hand. After a pass, the one that failed.
  passes: 0
steps:
  - while:
      on: passes == 0 or (action and passes < 3)
      steps:
        - {tool: setvar, with: {name: passes, value: "${{passes + 1}}"}}
        - if:
            on: domain
            steps:
              - name: Write the problem
                tool: pddl_solve
                with: {domain: "${{domain}}", seconds: "${{seconds}}"}
                aux_prompt: |-
                  ${{goal}}
                  Write the task as a PDDL problem for the domain below. Declare every object, and list in :init every
                  fact that holds now. Do not plan it yourself.
            else_steps:
              - name: Write the domain and the problem
                tool: pddl_solve
                with: {seconds: "${{seconds}}"}
                aux_prompt: |-
                  ${{goal}}
                  Write the task's rules as a PDDL domain, and the task as a PDDL problem. Declare every object, and
                  list in :init every fact that holds now. Do not plan it yourself.
        - {tool: setvar, with: {name: solution, value: "${{result}}"}}
        - {tool: setvar, with: {name: succeeded, value: "${{solution != ''}}"}}
        - {tool: setvar, with: {name: action, value: ""}}
        - while:
            on: carry_out and succeeded and result
            max_iterations: 1000
            steps:
              - tool: pddl_next_action
              - if: result
                steps:
                  - {tool: setvar, with: {name: action, value: "${{result}}"}}
                  - name: Carry out an action
                    tool: subwork_done OR subwork_not_done
                    aux_prompt: |-
                      Carry out this one action with your tools: ${{action}}
                      Then call subwork_done, or subwork_not_done if it did not work, and you will plan again.
                  - {tool: setvar, with: {name: succeeded, value: "${{result != '' and subwork_done}}"}}
                  - {tool: setvar, if: succeeded, with: {name: action, value: ""}}
