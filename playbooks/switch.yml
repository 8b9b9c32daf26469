---
- name: Choose the hosts
  ansible.builtin.import_playbook: targets.yml

- name: Confirm that every host has a verified staged generation
  hosts: all
  gather_facts: false
  tasks:
    - name: Check the staged generations
      tfrig.stack.switch:
        state: confirmed
      register: tfrig_switch_result
      tags: [switch]

- name: Make the staged generations live
  hosts: all
  gather_facts: false
  serial: >-
    {{ hostvars[ansible_play_hosts_all | first] | tfrig.stack.batches
       if hostvars is defined and ansible_play_hosts_all | default([]) else [] }}
  tasks:
    - name: Switch
      tfrig.stack.switch:
        state: live
      register: tfrig_switch_result
      tags: [switch]
