---
- name: Install the CUDA libraries, ptxas and libdevice that match the chosen TensorFlow
  tfrig.stack.install:
    component: cuda
  register: tfrig_cuda_result
  tags: [cuda]
