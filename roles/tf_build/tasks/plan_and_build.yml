---
- name: See which wheels have not been built yet
  tfrig.stack.plan:
    goal: build
  register: tfrig_plan_result
  tags: [build, tf_build]

- name: Build them
  ansible.builtin.import_tasks: build.yml
