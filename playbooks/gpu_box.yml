---
- name: Choose the hosts
  ansible.builtin.import_playbook: targets.yml

- name: Install a locked, verified TensorFlow stack
  hosts: all
  gather_facts: false
  serial: >-
    {{ hostvars[ansible_play_hosts_all | first] | tfrig.stack.batches
       if hostvars is defined and ansible_play_hosts_all | default([]) else [] }}
  roles:
    - tfrig.stack.gpu_box
