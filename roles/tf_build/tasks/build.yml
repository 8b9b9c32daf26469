---
- name: Build TensorFlow, once for each hardware class
  tfrig.stack.build:
    checkpoint: "{{ tfrig_plan_result.checkpoint }}"
  delegate_to: "{{ tfrig_builder | default(tfrig_plan_result.target, true) }}"
  register: tfrig_tf_build_result
  tags: [build, tf_build]
