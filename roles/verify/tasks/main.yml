---
- name: Prove that TensorFlow works
  tfrig.stack.generation:
    state: verified
  register: tfrig_verify_result
  tags: [verify]
