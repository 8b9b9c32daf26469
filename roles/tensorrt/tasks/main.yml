---
- name: Install the TensorRT that the chosen TensorFlow asks for
  tfrig.stack.install:
    component: tensorrt
  register: tfrig_tensorrt_result
  tags: [tensorrt]
