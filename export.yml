---
- name: Run playbooks/export.yml
  ansible.builtin.import_playbook: playbooks/export.yml
