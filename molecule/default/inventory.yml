---
# No setting but the place of the lock, and a user who is not root.
all:
  vars:
    ansible_connection: community.docker.docker
    ansible_user: tester
    ansible_python_interpreter: /usr/bin/python3
    ansible_pipelining: true
    tfrig_lock_dir: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/scratch/locks"
    # The tests provision this one from the first one's lock.
    spare_containers: [tfrig-default-second]
  hosts:
    tfrig-default:
