---
- name: Choose the hosts
  ansible.builtin.import_playbook: targets.yml

- name: Find out why TensorFlow does not work
  hosts: all
  gather_facts: false
  roles:
    - tfrig.stack.doctor
