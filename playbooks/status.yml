---
- name: Choose the hosts
  ansible.builtin.import_playbook: targets.yml

- name: Say what is live beside what is wanted
  hosts: all
  gather_facts: false
  tasks:
    - name: Read the host's environments and their locks
      tfrig.stack.status:
        together: true
      register: tfrig_status_result
      tags: [status]
