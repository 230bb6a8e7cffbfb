name: Write a report
description: Plan the chapters, then research, write and check each in turn.
env:
  chapter: 0

# These fire between the model's calls inside any step, so a long phase cannot starve them.
meanwhile:
  - name: Keep what was found
    tool: memory_new
    aux_prompt: Save what you have just found in a note, with its citations. Then go on with your work.
    prob: 0.1
  - name: Look over the notes
    tool: memory_list_recent
    prob: 0.1

steps:
  - name: Plan
    steps:
      - name: Survey the documents
        tool: search_documents
        with: {query: "${{question}}"}
      - name: Add the first chapter
        tool: /thesis/add_chapter
        aux_prompt: Plan a report of at most ${{max_chapters}} chapters. Add the first.
      - name: Fall back on one chapter
        if: chapter_count() == 0
        tool: /thesis/add_chapter
        with: {title: Findings}
      - name: Add the others
        while:
          # A step that failed leaves no result.
          on: result and not subwork_done and chapter_count() < max_chapters
          max_iterations: 20
          steps:
            - name: Add another, or finish the plan
              tool: /thesis/add_chapter OR subwork_done
              aux_prompt: >-
                The plan so far: ${{contents()}}. Add a chapter if the question needs one and the documents can fill it.
                Otherwise the plan is done.

  - name: Write the chapters
    while:
      on: next_chapter(chapter)
      max_iterations: 25
      steps:
        - {tool: setvar, with: {name: chapter, value: "${{next_chapter(chapter)}}"}}
        - {name: Research and write one, tool: /sys/workflow_do, with: {workflow_id: chapter}}

  - name: Insist on a title
    while:
      on: not has_title()
      max_iterations: 2
      steps:
        - tool: /thesis/set_title
          aux_prompt: The report has no title yet. Give it one.

workflows:
  chapter:
    name: One chapter
    env:
      findings: ""
      topic: chapter ${{chapter}}, "${{chapter_title(chapter)}}"
    steps:
      - name: Research and write until the chapter passes
        while:
          on: not subwork_done and chapter_title(chapter)
          max_iterations: 3
          steps:
            - name: Research until there is enough
              while:
                on: not subwork_done
                max_iterations: 2
                steps:
                  - name: Search
                    tool: search_documents
                    aux_prompt: Find passages for ${{topic}}. Use words that the documents would use.
                  - name: Research
                    tool: subwork_done OR subwork_not_done
                    aux_prompt: Search and read on, if ${{topic}} needs more. Say when you are done.
                    rounds: 12
                  - name: Note the findings
                    tool: memory_new
                    aux_prompt: Save every finding for ${{topic}} in one note, each with its citation.
                  - if: result
                    tool: setvar
                    with:
                      name: findings
                      value: |-
                        ${{findings if len(findings) < 20_000 else ""}}
                        ${{note(result)}}
                  - name: Check the research
                    tool: subwork_done OR subwork_not_done
                    aux_prompt: Have you found enough to write ${{topic}}, or all that the documents hold on it?
            - {tool: setvar, with: {name: subwork_done, value: false}}
            - name: Write
              tool: /thesis/write_chapter
              with: {number: "${{chapter}}"}
              aux_prompt: |-
                Write the whole of ${{topic}}, with a citation for each claim.
                ${{"Faults to mend: " + chapter_faults(chapter) if chapter_written(chapter) else ""}}
                Your findings: ${{findings}}
            - name: Check the chapter
              if: not chapter_faults(chapter)
              tool: subwork_done OR subwork_not_done
              aux_prompt: Does ${{topic}} cover its subject, and do its sources support what it says?
      - name: Set the title
        if: not has_title()
        tool: /thesis/set_title
        aux_prompt: Give the whole report a title.
      - name: Rewrite the overview
        if: chapter_written(chapter)
        tool: /thesis/set_overview
        aux_prompt: |-
          Rewrite the report's overview so that it answers the question from the chapters written so far. It now reads:
          ${{overview()}}
