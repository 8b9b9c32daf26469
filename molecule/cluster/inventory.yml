---
all:
  vars:
    scratch: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/scratch"
    ansible_connection: community.docker.docker
    ansible_python_interpreter: /usr/bin/python3
    ansible_pipelining: true
    tfrig_lock_dir: "{{ scratch }}/locks"
    tfrig_cache_dir: "{{ scratch }}/cache"
    tfrig_root: /shared/tfrig
    tfrig_shared_root: true
    tfrig_tensorflow: "2.15"
    tfrig_accelerator: cpu
    tfrig_mpi: mpich
    tfrig_hardware: {gpus: []}
  children:
    compute:
      hosts:
        tfrig-node1:
        tfrig-node2:
    login:
      hosts:
        tfrig-head:
          tfrig_hardware: {gpus: [{name: T4}]}
          tfrig_packages: [tomli-w]
