---
- name: Plan, if --start-at-task has passed over the plan
  ansible.builtin.include_tasks: plan.yml
  when: tfrig_plan_result is not defined
  tags: [always]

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
    name: tfrig.stack.{{ gpu_box_component }}
  loop: "{{ tfrig_plan_result.components }}"
  loop_control:
    loop_var: gpu_box_component
  tags: [always]

- name: Verify and switch
  ansible.builtin.include_role:
    name: tfrig.stack.activate
  when: "'activate' in tfrig_plan_result.roles"
  tags: [always]

- name: Verify the live environments, for --tags verify
  ansible.builtin.include_role:
    name: tfrig.stack.verify
  when: "'verify' in tfrig_plan_result.roles"
  tags: [always]
