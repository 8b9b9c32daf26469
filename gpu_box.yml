---
- name: Run playbooks/gpu_box.yml
  ansible.builtin.import_playbook: playbooks/gpu_box.yml
