---
- name: Make the container pass for a machine with a Tesla T4
  hosts: all
  gather_facts: false
  tasks:
    - name: Add the card and a kernel release, and remove the mark of a container
      ansible.builtin.script: ../../tests/fixtures/pass_for_a_gpu_host.sh
      changed_when: true

    # The real build takes seven minutes. DKMS itself, and all that it does with the result, stay real.
    - name: Have DKMS build modules that hold only their version
      when: not lookup('env', 'TFRIG_TEST_REAL_MODULE')
      block:
        - name: Make the directory for DKMS's overrides
          ansible.builtin.file:
            path: /etc/dkms
            state: directory
            mode: "0755"

        - name: Replace the command that builds
          ansible.builtin.copy:
            dest: /etc/dkms/{{ item.name }}
            content: "{{ item.text }}"
            mode: "0644"
          loop:
            - name: nvidia-current.conf
              text: MAKE[0]="sh /etc/dkms/fake.sh $module_version"
            - name: fake.sh
              text: |
                echo "const char v[] __attribute__((section(\".modinfo\"))) = \"version=$1\";" > m.c
                for name in "" -modeset -drm -uvm -peermem; do gcc -c m.c -o "nvidia$name.ko"; done
