---
- name: Run playbooks/status.yml
  ansible.builtin.import_playbook: playbooks/status.yml
