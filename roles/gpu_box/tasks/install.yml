---
# A mixed batch runs the roles of one loop in no fixed order, so each stage has an include of its own.
- name: Build TensorFlow
  ansible.builtin.include_role:
    name: tfrig.stack.tf_build
    tasks_from: install
  when: "'tf_build' in tfrig_plan_result.roles"
  tags: [always]

- name: Set up the NVIDIA driver
  ansible.builtin.include_role:
    name: tfrig.stack.nvidia_driver
  when: "'nvidia_driver' in tfrig_plan_result.roles"
  tags: [always]

- name: Install the components
  ansible.builtin.include_role:
    name: tfrig.stack.{{ gpu_box_role }}
  loop: "{{ tfrig_plan_result.roles | reject('in', ['tf_build', 'nvidia_driver', 'activate']) | list }}"
  loop_control:
    loop_var: gpu_box_role
  tags: [always]

- name: Verify and switch
  ansible.builtin.include_role:
    name: tfrig.stack.activate
  when: "'activate' in tfrig_plan_result.roles"
  tags: [always]
