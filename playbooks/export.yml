---
- name: Choose the hosts
  ansible.builtin.import_playbook: targets.yml

- name: Write the locks in another format
  hosts: all
  gather_facts: false
  roles:
    - tfrig.stack.export
