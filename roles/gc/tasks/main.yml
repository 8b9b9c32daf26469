---
- name: Remove old generations and what only they need
  tfrig.stack.clean:
    goal: gc
  register: tfrig_gc_result
  tags: [gc]
