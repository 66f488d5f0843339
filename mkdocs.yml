site_name: jaxfs
site_description: Feature selection in JAX
strict: true
theme:
  name: material
  font: false
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            merge_init_into_class: true
            docstring_options: {warn_missing_types: false, warn_unknown_params: false}
nav:
  - index.md
  - Methods:
      - methods/rmlfs.md
      - methods/umlfs.md
      - methods/fssrs.md
      - methods/eigenfs.md
      - baselines.md
  - Using it:
      - data.md
      - cli.md
      - evaluation.md
      - limits.md
  - Research:
      - objectives.md
      - solvers.md
      - verify.md
      - sweeps.md
      - studies.md
      - reproduce.md
  - performance.md
  - architecture.md
  - api.md
