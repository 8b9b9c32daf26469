---
- name: Fetch the files that the store lacks
  tfrig.stack.fetch:
