---
- name: Choose the hosts
  ansible.builtin.import_playbook: targets.yml

- name: Prove that these hosts can train together
  hosts: all
  gather_facts: false
  strategy: linear
  roles:
    - tfrig.stack.cluster_check
