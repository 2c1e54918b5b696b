site_name: lindep
site_dir: build/site
exclude_docs: "*.py"

nav:
  - index.md
  - Tutorials:
      - tutorial-views.md
      - tutorial-text.md
      - tutorial-signature.md
      - tutorial-c-program.md
  - Guides:
      - user-guide.md
      - selection.md
      - blending.md
      - members.md
      - compare.md
      - rivals.md
      - command-line.md
      - cpp.md
      - c.md
  - Reference:
      - api.md
      - settings.md
      - model-format.md
  - Background:
      - default-model.md
      - method.md
      - solver.md
      - accuracy.md
      - performance.md
      - reproduction.md
      - architecture.md
      - contributing.md

# A strict build fails on any of these.
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs

markdown_extensions:
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]  # The source is read, and not imported, so nothing needs compiling.
          options:
            docstring_style: numpy
            docstring_section_style: list
            filters: public
            heading_level: 3
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
