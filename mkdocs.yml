---
# The manual as a site. `.venv/bin/mkdocs serve` shows it, and `./run test` builds it.
site_name: tfrig
site_description: A locked, verified TensorFlow for one machine or a fleet
site_dir: .venv/site

theme:
  name: readthedocs
  highlightjs: false  # It would come from another site.
extra_css: [site.css]

markdown_extensions:
  - toc: {permalink: true}

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - index.md
  - getting-started.md
  - Guides:
      - repositories.md
      - command.md
      - projects.md
      - programs.md
      - groups.md
      - conflicts.md
      - upgrades.md
      - generations.md
      - components.md
      - gpus.md
      - drivers.md
      - rocm.md
      - one-box.md
      - fleets.md
      - clusters.md
      - playbooks.md
      - network.md
      - offline.md
      - export.md
      - ci.md
      - wheels.md
      - compiling.md
      - embedding.md
      - builds.md
      - doctor.md
      - troubleshooting.md
  - Switching:
      - migrating.md
  - Concepts:
      - concepts.md
      - locks.md
      - verification.md
  - Reference:
      - cli.md
      - variables.md
      - problems.md
      - checks.md
      - report.md
      - releases.md
      - speed.md
      - tested.md
  - Development:
      - contributing.md
      - architecture.md
      - testing.md
      - faults.md
      - catalog.md
