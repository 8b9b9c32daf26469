---
- name: Probe the host, plan and lock
  tfrig.stack.plan:
    goal: lock
  register: tfrig_plan_result
  tags: [plan]
