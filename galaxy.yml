---
namespace: tfrig
name: stack
version: 0.2.0
readme: README.md
description: A locked, verified TensorFlow stack with the Python, CUDA or ROCm, and libraries that match it
authors:
  - tfrig maintainers
license:
  - GPL-3.0-or-later
tags: [linux, tools, tensorflow, cuda, rocm, gpu]
build_ignore:
  - ".*"
  - "*.tar"
  - "*.tar.gz"
  - ansible.cfg
  - benchmarks
  - collections
  - dist
  - execution-environment.yml
  - gpu_box.yml  # It only imports playbooks/gpu_box.yml.
  - inventory
  - locks
  - mkdocs.yml
  - molecule
  - playbooks/collections
  - plugins/plugin_utils/cli  # The command comes with the Python package.
  - pyproject.toml
  - requirements.yml
  - run
  - site
  - tests
  - tools
  - wheelhouse
