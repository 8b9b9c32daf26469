---
- name: Set up the NVIDIA driver
  ansible.builtin.include_role:
    name: tfrig.stack.driver_steps
    apply: {tags: [driver, nvidia_driver]}
  vars: {driver_steps_vendor: nvidia}
  tags: [driver, nvidia_driver]
