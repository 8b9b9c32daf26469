---
# The default inventory: this machine. Keep your settings here, so that every run sees the same ones.
# docs/variables.md lists them all, and fleet.example.yml shows more hosts.
all:
  hosts:
    localhost:
      ansible_connection: local
      ansible_python_interpreter: "{{ ansible_playbook_python }}"
      # tfrig_tensorflow: "2.15"
      # tfrig_accelerator: cuda
      # tfrig_packages: [pandas, matplotlib]
