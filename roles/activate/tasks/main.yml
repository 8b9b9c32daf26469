---
- name: Assemble a generation with its launcher
  tfrig.stack.generation:
    state: assembled
  tags: [activate]

- name: Verify it
  tfrig.stack.generation:
    state: verified
  register: tfrig_verify_result
  tags: [activate, verify]

- name: Switch to it
  tfrig.stack.generation:
    state: live
  register: tfrig_activate_result
  tags: [activate]
