site_name: bearsword
site_description: Learn when an LLM agent should read and write its memory
theme:
  name: readthedocs
  highlightjs: false # It would be fetched from the network. Pygments does the job as the site is built.
extra_css: [site.css]

nav:
  - Start:
      - index.md
      - comparison.md
      - glossary.md
  - Compare bandits:
      - extending.md
      - sweeps.md
      - results.md
      - statistics.md
      - learners.md
      - default.md
      - maze.md
      - environments.md
      - conversations.md
      - conversation-data.md
      - tasks.md
      - models.md
      - tapes.md
      - calibration.md
      - findings.md
  - Run an assistant:
      - tutorial.md
      - audit.md
      - integrations.md
      - proxy.md
      - recall.md
      - scheduler.md
      - evaluate.md
      - operating.md
  - Build on the agent tools:
      - agents.md
      - memory.md
      - structured-memory.md
      - workflows.md
      - research.md
      - mcp.md
  - Reference:
      - api.md
      - files.md
      - speed.md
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
