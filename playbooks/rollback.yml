---
- name: Choose the hosts
  ansible.builtin.import_playbook: targets.yml

- name: Go back to an earlier generation
  hosts: all
  gather_facts: false
  serial: >-
    {{ hostvars[ansible_play_hosts_all | first] | tfrig.stack.batches
       if hostvars is defined and ansible_play_hosts_all | default([]) else [] }}
  tasks:
    - name: Switch back
      tfrig.stack.rollback:
      register: tfrig_rollback_result
      tags: [rollback]
