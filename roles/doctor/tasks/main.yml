---
- name: Find out why TensorFlow does not work
  tfrig.stack.doctor:
  register: tfrig_doctor_result
  tags: [doctor]
