---
- name: Probe the host, plan, lock and see what it lacks
  tfrig.stack.plan:
    goal: install
  register: tfrig_plan_result
  tags: [plan]
