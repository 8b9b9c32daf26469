---
# The role gpu_box includes this file, after a plan that lacks a wheel.
- name: Build the wheels that the plan lacks
  ansible.builtin.import_tasks: build.yml

- name: Lock them, and see what the host lacks
  tfrig.stack.plan:
    goal: gpu_box
  register: tfrig_plan_result
  tags: [build, tf_build]
