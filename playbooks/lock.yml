---
- name: Choose the hosts
  ansible.builtin.import_playbook: targets.yml

- name: Write the locks
  hosts: all
  gather_facts: false
  tasks:
    - name: Probe the host, plan and lock
      tfrig.stack.plan:
        goal: lock
      register: tfrig_plan_result
      tags: [plan]
