---
- name: Install the cuDNN that matches the chosen TensorFlow
  tfrig.stack.install:
    component: cudnn
  register: tfrig_cudnn_result
  tags: [cudnn]
