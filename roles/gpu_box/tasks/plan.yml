---
- name: Plan, lock, and see what this host lacks
  tfrig.stack.plan:
    goal: gpu_box
  register: tfrig_plan_result
  tags: [always]
