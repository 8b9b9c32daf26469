---
- name: Make the container pass for a machine with a Tesla T4
  hosts: all
  gather_facts: false
  tasks:
    - name: Add the card and a kernel release, and remove the mark of a container
      ansible.builtin.script: ../../tests/fixtures/pass_for_a_gpu_host.sh
      changed_when: true

    # The real build takes seven minutes.
    - name: Have DKMS build modules that hold only their version
      ansible.builtin.script: ../../tests/fixtures/empty_modules.sh
      when: not lookup('env', 'TFRIG_TEST_REAL_MODULE')
      changed_when: true
