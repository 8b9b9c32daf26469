---
- name: Assemble a generation with its launcher
  tfrig.stack.generation:
    state: assembled

- name: Verify it
  ansible.builtin.import_role:
    name: tfrig.stack.verify
    rolespec_validate: false

- name: Switch to it
  tfrig.stack.generation:
    state: live
  register: tfrig_activate_result
