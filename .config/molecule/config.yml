---
# What every scenario shares. The first step fetches community.docker and builds the image, if they are missing.
dependency:
  name: shell
  command: ${MOLECULE_PROJECT_DIRECTORY}/run containers
ansible:
  env:
    ANSIBLE_COLLECTIONS_PATH: >-
      ${MOLECULE_PROJECT_DIRECTORY}/playbooks/collections:${MOLECULE_PROJECT_DIRECTORY}/.venv/collections
