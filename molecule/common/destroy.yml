---
- name: Remove the containers
  hosts: all
  gather_facts: false
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Remove each with its volumes
      community.docker.docker_container:
        name: "{{ item }}"
        state: absent
        timeout: 600  # A busy disk takes minutes to delete the libraries of CUDA.
        force_kill: true
        keep_volumes: false
      loop: "{{ [inventory_hostname] + spare_containers | default([]) }}"

    - name: Remove the scenario's locks
      ansible.builtin.file:
        path: "{{ tfrig_lock_dir | dirname }}"
        state: absent
      throttle: 1
