---
- name: Run playbooks/cluster_check.yml
  ansible.builtin.import_playbook: playbooks/cluster_check.yml
