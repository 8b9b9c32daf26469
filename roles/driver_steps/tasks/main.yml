---
- name: See what the driver needs
  tfrig.stack.driver:
    step: decide
    vendor: "{{ driver_steps_vendor }}"
  register: tfrig_driver_result

- name: Change it
  ansible.builtin.include_tasks: change.yml
  when: tfrig_driver_result.needed
