---
# The rest is included, since a skipped task costs almost as much as one that runs. The plan names only the roles that
# the tags select. Where --start-at-task has passed over the plan, this file is included instead.
- name: Run the whole job
  block:
    - name: Plan, lock, and see what this host lacks
      tfrig.stack.plan:
        goal: gpu_box
      register: tfrig_plan_result
      tags: [always]

    - name: Install what it lacks
      ansible.builtin.include_tasks: "{{ 'install.yml' if tfrig_plan_result is defined else 'main.yml' }}"
      when: tfrig_plan_result.pending | default(true)
      tags: [always]
  always:
    - name: Set tfrig_gpu_box_result
      ansible.builtin.set_fact:
        tfrig_gpu_box_result: "{{ lookup('tfrig.stack.last_result') }}"
      tags: [always]
