---
- name: Select the TensorFlow wheel and the settings that give MKL-DNN
  tfrig.stack.install:
    component: mkl_dnn
  register: tfrig_mkl_dnn_result
  tags: [mkl_dnn]
