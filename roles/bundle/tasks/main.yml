---
- name: Lock, and fetch every file to the controller
  tfrig.stack.bundle:
    state: gathered
  tags: [bundle]

# The first host of each batch packs all that has been gathered so far.
- name: Pack them # noqa: run-once[task]
  tfrig.stack.bundle:
    state: packed
  run_once: true
  register: tfrig_bundle_result
  tags: [bundle]
