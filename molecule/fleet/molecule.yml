---
# Some of these hosts must fail, so the tests run the playbook themselves.
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory.yml
  playbooks:
    create: create.yml
    destroy: destroy.yml
prerun: false
scenario:
  test_sequence: [dependency, destroy, create, verify, destroy]
verifier:
  name: testinfra
