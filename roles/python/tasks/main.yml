---
- name: Install the Python that suits the chosen TensorFlow
  tfrig.stack.install:
    component: python
  register: tfrig_python_result
  tags: [python]
