site_name: bearsword
site_description: Learn when an LLM agent should read and write its memory
theme:
  name: readthedocs
  highlightjs: false # It would be fetched from the network. Pygments does the job as the site is built.
extra_css: [site.css]

nav:
  - Start:
      - index.md
      - Tutorial: tutorial.md
      - Beside other tools: comparison.md
      - glossary.md
  - Compare learners:
      - sweeps.md
      - learners.md
      - default.md
      - The maze: scenarios.md
      - scores.md
      - report.md
      - statistics.md
      - training.md
  - Try your own task:
      - audit.md
      - conversations.md
      - conversation-data.md
      - text.md
      - Your own task: tasks.md
      - Your own learner or maze: extending.md
      - environments.md
  - Check on a real model:
      - models.md
      - spending.md
      - Fitting: fit.md
      - tapes.md
      - Providers and faults: providers.md
      - slips.md
  - Put it in your agent:
      - Integrations: integrations.md
      - Any language: proxy.md
      - recall.md
      - outbox.md
      - scheduler.md
      - evaluate.md
      - telemetry.md
      - operating.md
      - mcp.md
  - Keep notes:
      - Notes and searches: memory.md
      - lasting-memory.md
      - Editing and forgetting: notes.md
      - triples.md
      - records.md
      - snapshots.md
  - Build an agent:
      - The Agent class: own-task.md
      - workflows.md
      - voting.md
      - planning.md
      - teams.md
      - research.md
      - research-web.md
  - See the evidence:
      - findings.md
      - Against a real model: reality.md
      - speed.md
  - Look up:
      - Python API: api.md
      - Result files: results.md
      - Files and formats: files.md
      - architecture.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - toc: {permalink: true, toc_depth: 3}
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_options: {warn_missing_types: false}
            filters: ["!^_"]
            heading_level: 3
            line_length: 100
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_attribute_values: false
            show_labels: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
