---
- name: Choose the hosts
  ansible.builtin.import_playbook: targets.yml

- name: Pack the locks and all of their files
  hosts: all
  gather_facts: false
  roles:
    - tfrig.stack.bundle
