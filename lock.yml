---
- name: Run playbooks/lock.yml
  ansible.builtin.import_playbook: playbooks/lock.yml
