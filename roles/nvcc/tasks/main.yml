---
- name: Install the CUDA compiler that matches the chosen TensorFlow
  tfrig.stack.install:
    component: nvcc
  register: tfrig_nvcc_result
  tags: [nvcc]
