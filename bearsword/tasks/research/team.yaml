name: Lead a team of writers
steps:
  - name: Survey the documents
    tool: search_documents
    with: {query: "${{question}}"}
  - name: Plan
    tool: plan_report
    aux_prompt: >-
      Plan a report of at most ${{max_chapters}} chapters that the documents can fill. Other writers will take one each,
      so each title must say what its chapter covers, and no two may overlap.
  - name: Fall back on one chapter
    if: chapter_count() == 0
    tool: /thesis/add_chapter
    with: {title: Findings}
  - name: Have the chapters written
    tool: write_chapters
  - name: Write the overview
    tool: /thesis/set_overview
    aux_prompt: Write the report's overview, so that it answers the question from these chapters.
  - name: Insist on a title
    if: not has_title()
    tool: /thesis/set_title
    aux_prompt: The report has no title yet. Give it one.
