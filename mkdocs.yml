site_name: skillstack
site_dir: build/site
strict: true
use_directory_urls: false  # so that the site opens from the disk, with no server
validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
hooks: [scripts/site_pages.py]
markdown_extensions: [pymdownx.superfences, {toc: {permalink: true, toc_depth: 3}}]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: null
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            merge_init_into_class: true
            separate_signature: true
            members_order: source
            filters: ["!^_"]

nav:
  - Home: index.md
  - tutorial.md
  - concepts.md
  - Guides:
      - environments.md
      - features.md
      - robots.md
      - worlds.md
      - arms.md
      - driving.md
      - pretraining.md
      - data.md
      - motions.md
      - humanoids.md
      - gpu.md
      - stacks.md
      - planning.md
      - mazes.md
      - extras.md
      - comparing.md
      - extending.md
      - export.md
  - Methods:
      - methods/dads.md
      - methods/metra.md
      - methods/diayn.md
      - methods/lsd.md
      - methods/csd.md
      - methods/csf.md
      - methods/bonuses.md
      - methods/amp.md
      - methods/deepmimic.md
      - methods/ase.md
      - methods/svg.md
      - methods/tdmpc2.md
      - methods/sac.md
      - methods/ppo.md
      - methods/planner.md
      - methods/routes.md
      - methods/goals.md
  - Reference:
      - reference/commands.md
      - reference/experiments.md
      - reference/config.md
      - reference/metrics.md
      - reference/environments.md
      - reference/runs.md
      - reference/api.md
  - results.md
  - architecture.md
  - credits.md
not_in_nav: /source/
