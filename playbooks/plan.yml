---
- name: Choose the hosts
  ansible.builtin.import_playbook: targets.yml

- name: Say what would be installed
  hosts: all
  gather_facts: false
  tasks:
    - name: Probe the host and plan
      tfrig.stack.plan:
        together: true
      register: tfrig_plan_result
      tags: [plan]
