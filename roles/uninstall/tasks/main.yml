---
- name: Remove what tfrig installed
  tfrig.stack.clean:
    goal: uninstall
  register: tfrig_uninstall_result
  tags: [uninstall]
