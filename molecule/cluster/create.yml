---
- name: Start the cluster, on a network with no route out
  hosts: all
  gather_facts: false
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    base: "{{ lookup('env', 'TFRIG_TEST_IMAGE') | default('tfrig-test:bookworm', true) }}"
    daemon: "{{ 'slurmctld' if 'login' in group_names else 'slurmd' }}"
  tasks:
    - name: Build the image # noqa: run-once[task]
      ansible.builtin.command:
        argv: [docker, build, --network=host, "--build-arg=BASE={{ base }}", "--tag={{ base }}-slurm", "{{ playbook_dir }}"]
      changed_when: true
      run_once: true

    - name: Make the network # noqa: run-once[task]
      community.docker.docker_network:
        name: tfrig-cluster
        internal: true
      run_once: true

    - name: Start each, and its daemon until the others' names resolve
      community.docker.docker_container:
        name: "{{ inventory_hostname }}"
        hostname: "{{ inventory_hostname }}"
        image: "{{ base }}-slurm"
        init: true
        command:
          - sh
          - -c
          - install -d -m 1777 /shared/jobs; service munge start; until {{ daemon }} -D; do sleep 1; done
        capabilities: [NET_ADMIN]
        network_mode: tfrig-cluster
        networks: [{name: tfrig-cluster}]
        volumes: [tfrig-cluster:/shared]
