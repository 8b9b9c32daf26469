---
- name: Choose the hosts
  ansible.builtin.import_playbook: targets.yml

- name: Build TensorFlow for each hardware class
  hosts: all
  gather_facts: false
  roles:
    - tfrig.stack.tf_build
