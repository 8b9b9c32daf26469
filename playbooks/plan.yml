---
- name: Choose the hosts
  ansible.builtin.import_playbook: targets.yml

- name: Say what would be installed
  hosts: all
  gather_facts: false
  tasks:
    - name: Plan
      ansible.builtin.import_role:
        name: tfrig.stack.plan
        rolespec_validate: false
