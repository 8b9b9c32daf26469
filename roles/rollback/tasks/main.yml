---
- name: Switch back to an earlier generation
  tfrig.stack.rollback:
  register: tfrig_rollback_result
  tags: [rollback]
