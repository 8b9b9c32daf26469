---
- name: Choose the hosts
  ansible.builtin.import_playbook: targets.yml

- name: Prove that the live environments work
  hosts: all
  gather_facts: false
  tasks:
    - name: Verify
      ansible.builtin.import_role:
        name: tfrig.stack.verify
        rolespec_validate: false
