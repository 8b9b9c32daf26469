---
- name: Run playbooks/plan.yml
  ansible.builtin.import_playbook: playbooks/plan.yml
