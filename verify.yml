---
- name: Run playbooks/verify.yml
  ansible.builtin.import_playbook: playbooks/verify.yml
