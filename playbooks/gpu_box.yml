---
- name: Choose the hosts
  ansible.builtin.import_playbook: targets.yml

- name: Install a locked, verified TensorFlow stack
  hosts: all
  gather_facts: false
  serial: >-
    {{ hostvars[ansible_play_hosts_all | first] | tfrig.stack.batches
       if hostvars is defined and ansible_play_hosts_all | default([]) else [] }}
  # The role gpu_box, less what only a user's play needs. Here a host can leave the play, which costs no task.
  tasks:
    - name: Plan, lock, and see what this host lacks
      tfrig.stack.plan:
        goal: gpu_box
      register: tfrig_plan_result
      tags: [always]

    - name: Leave a host that has nothing to do
      ansible.builtin.meta: end_host
      when: not tfrig_plan_result.pending | default(true)
      tags: [always]

    - name: Install what it lacks
      ansible.builtin.include_role:
        name: tfrig.stack.gpu_box
        tasks_from: "{{ 'install' if tfrig_plan_result is defined else 'main' }}"
      tags: [always]
