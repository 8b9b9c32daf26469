---
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory.yml
  playbooks:
    create: ../common/create.yml
    destroy: ../common/destroy.yml
    converge: ../../playbooks/gpu_box.yml
prerun: false
scenario:
  test_sequence: [dependency, destroy, create, prepare, converge, idempotence, verify, destroy]
verifier:
  name: testinfra
