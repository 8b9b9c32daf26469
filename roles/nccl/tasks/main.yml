---
- name: Install the NCCL that matches the chosen TensorFlow
  tfrig.stack.install:
    component: nccl
  register: tfrig_nccl_result
  tags: [nccl]
