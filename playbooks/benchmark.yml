---
- name: Choose the hosts
  ansible.builtin.import_playbook: targets.yml

- name: Measure each environment beside the official wheel
  hosts: all
  gather_facts: false
  roles:
    - tfrig.stack.benchmark
