---
- name: Install TensorFlow's wheel and the Python packages of the lock
  tfrig.stack.install:
    component: tf_wheel
  register: tfrig_tf_wheel_result
  tags: [tf_wheel]
