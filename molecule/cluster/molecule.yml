---
# A controller and two nodes with Debian's Slurm and Lmod, which share ROOT.
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory.yml
  playbooks:
    create: create.yml
    destroy: destroy.yml
    converge: ../../playbooks/gpu_box.yml
prerun: false
scenario:
  test_sequence: [dependency, destroy, create, converge, idempotence, verify, destroy]
verifier:
  name: testinfra
