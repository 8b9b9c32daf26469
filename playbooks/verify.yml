---
- name: Choose the hosts
  ansible.builtin.import_playbook: targets.yml

- name: Prove that the live environments work
  hosts: all
  gather_facts: false
  roles:
    - tfrig.stack.verify
