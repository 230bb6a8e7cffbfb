name: Draw a lesson
description: Turn a finished episode into a general lesson, and merge it with those that are like it.
pin: write
# A caller's `episode` says what happened. Without one, the model has only its context to go by.
global: [episode]
env: {episode: "", lesson: ""}
steps:
  - name: Draft the lesson
    tool: setvar OR skip
    with: {name: lesson}
    aux_prompt: |-
      The episode has ended. ${{episode}}
      What would help next time, in another task of this kind? Give one lesson as the value: when it applies, what to
      do, and why. Leave out the names, places and numbers that belong to this episode alone. Skip if it taught nothing.
  - if:
      on: lesson != ""
      steps:
        - {name: Find like lessons, tool: lesson_search, with: {text: "${{lesson}}"}}
        - name: Save or merge
          tool: lesson_save
          aux_prompt: |-
            Your new lesson: ${{lesson}}
            Save it under a short title. If saved lessons that you have just read make the same point, write one lesson
            that keeps all that they and the new one say, and list their ids in `replaces`. Leave the others alone.
