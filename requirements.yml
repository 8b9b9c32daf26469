---
# For the Molecule scenarios only: the collection itself needs no other.
collections:
  - name: community.docker
    version: ">=3.10.4"
