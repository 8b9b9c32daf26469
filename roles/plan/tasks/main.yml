---
- name: Probe the host and plan
  tfrig.stack.plan:
    goal: plan
  register: tfrig_plan_result
  tags: [plan]
