---
# Real CUDA libraries and no GPU, on a host that already has another CUDA. ROOT has a space in it.
all:
  vars:
    ansible_connection: community.docker.docker
    ansible_user: tester
    ansible_python_interpreter: /usr/bin/python3
    ansible_pipelining: true
    tfrig_lock_dir: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/scratch/locks"
    tfrig_root: ~/my stacks
    tfrig_accelerator: cuda
    tfrig_tensorflow: "{{ lookup('env', 'TFRIG_TEST_TENSORFLOW') | default('latest', true) }}"
  hosts:
    tfrig-cuda:
