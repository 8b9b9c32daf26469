---
# Debian's real driver packages, on what passes for a machine with a Tesla T4 and no driver.
all:
  vars:
    ansible_connection: community.docker.docker
    ansible_user: root
    ansible_python_interpreter: /usr/bin/python3
    ansible_pipelining: true
    tfrig_lock_dir: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/scratch/locks"
    tfrig_reboot: true
    empty_dirs: [/sys/bus/pci/devices]
  hosts:
    tfrig-driver:
