---
- name: Set up the AMD driver, and who may use it
  ansible.builtin.include_role:
    name: tfrig.stack.driver_steps
    apply: {tags: [driver, rocm]}
  vars: {driver_steps_vendor: amd}
  tags: [driver, rocm]

- name: Install the ROCm that matches the chosen TensorFlow
  tfrig.stack.install:
    component: rocm
  register: tfrig_rocm_result
  tags: [rocm]
