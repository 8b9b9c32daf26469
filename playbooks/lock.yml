---
- name: Choose the hosts
  ansible.builtin.import_playbook: targets.yml

- name: Write the locks
  hosts: all
  gather_facts: false
  tasks:
    - name: Lock
      ansible.builtin.import_role:
        name: tfrig.stack.plan
        tasks_from: lock
        rolespec_validate: false
