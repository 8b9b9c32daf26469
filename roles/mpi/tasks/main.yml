---
- name: Install MPI for the chosen TensorFlow
  tfrig.stack.install:
    component: mpi
  register: tfrig_mpi_result
  tags: [mpi]
