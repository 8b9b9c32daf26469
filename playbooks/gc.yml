---
- name: Choose the hosts
  ansible.builtin.import_playbook: targets.yml

- name: Remove what is no longer needed
  hosts: all
  gather_facts: false
  roles:
    - tfrig.stack.gc
