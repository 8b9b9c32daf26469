---
- name: Install, hold and load the driver
  tfrig.stack.driver:
    step: install
    vendor: "{{ driver_steps_vendor }}"
    checkpoint: "{{ tfrig_driver_result.checkpoint }}"
  become: "{{ tfrig_driver_result.escalate }}"
  become_user: root
  when: tfrig_driver_result.has_steps

- name: See whether it works
  tfrig.stack.driver:
    step: check
    vendor: "{{ driver_steps_vendor }}"
  register: tfrig_driver_check_result

- name: Reboot, and wait for the host
  ansible.builtin.reboot:
    reboot_timeout: 1800
  become: "{{ tfrig_driver_result.escalate }}"
  become_user: root
  become_exe: "{{ tfrig_driver_result.become_exe | default(omit) }}"
  when: tfrig_driver_check_result.reboot

- name: See whether it works now
  tfrig.stack.driver:
    step: recheck
    vendor: "{{ driver_steps_vendor }}"
  when: tfrig_driver_check_result.reboot
