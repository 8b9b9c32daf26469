---
- name: See which wheels have not been built yet
  tfrig.stack.plan:
    goal: build
  register: tfrig_plan_result
  tags: [build, tf_build]

- name: Build them
  ansible.builtin.include_tasks: "{{ 'build.yml' if tfrig_plan_result is defined else 'main.yml' }}"
  tags: [build, tf_build]
