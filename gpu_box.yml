---
# Installs a locked, verified TensorFlow stack: ./run gpu_box.yml
# The other playbooks are in playbooks/, where ./run finds them by name. Ansible finds the collection through the links
# of the directory collections/ beside this file.
- name: Run playbooks/gpu_box.yml
  ansible.builtin.import_playbook: playbooks/gpu_box.yml
