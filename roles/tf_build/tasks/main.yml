---
# The build needs the plan's result. Behind an include, --start-at-task cannot come between the two.
- name: Build the wheels that have not been built yet
  ansible.builtin.include_tasks: plan_and_build.yml
  tags: [build, tf_build]
