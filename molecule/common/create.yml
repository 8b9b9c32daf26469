---
- name: Start the containers
  hosts: all
  gather_facts: false
  vars:
    containers: "{{ [inventory_hostname] + spare_containers | default([]) }}"
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Start each with a home on a volume, which is faster than its own file system
      community.docker.docker_container:
        name: "{{ item }}"
        image: "{{ lookup('env', 'TFRIG_TEST_IMAGE') | default('tfrig-test:bookworm', true) }}"
        command: sleep infinity
        network_mode: host
        volumes: [/home, /usr/local]
        tmpfs: "{{ empty_dirs | default([]) }}"
      loop: "{{ containers }}"

    - name: Add a user who has no way to become root
      community.docker.docker_container_exec:
        container: "{{ item }}"
        argv: [useradd, --create-home, tester]
      loop: "{{ containers }}"
