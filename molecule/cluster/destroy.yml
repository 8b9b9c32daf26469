---
- name: Remove the cluster, its locks and the cache
  hosts: all[0]
  gather_facts: false
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Remove the containers
      community.docker.docker_container:
        name: "{{ item }}"
        state: absent
        force_kill: true
      loop: "{{ groups['all'] }}"

    - name: Remove their volume
      community.docker.docker_volume:
        name: tfrig-cluster
        state: absent

    - name: Remove their network
      community.docker.docker_network:
        name: tfrig-cluster
        state: absent

    - name: Remove the locks and the cache
      ansible.builtin.file:
        path: "{{ scratch }}"
        state: absent
