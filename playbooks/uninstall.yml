---
- name: Choose the hosts
  ansible.builtin.import_playbook: targets.yml

- name: Remove what tfrig installed
  hosts: all
  gather_facts: false
  roles:
    - tfrig.stack.uninstall
