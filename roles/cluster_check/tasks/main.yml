---
# Each task ends on all hosts before the next begins, which is all that keeps them in step.
- name: Find the live environment, and open a port
  tfrig.stack.cluster:
    step: join
  register: tfrig_cluster_check_result
  tags: [cluster_check]

- name: Compare the locks, and call every other host
  tfrig.stack.cluster:
    step: connect
  register: tfrig_cluster_check_result
  tags: [cluster_check]

- name: Start to train
  tfrig.stack.cluster:
    step: train
  register: tfrig_cluster_check_result
  tags: [cluster_check]

- name: Wait for the training
  tfrig.stack.cluster:
    step: await_training
  register: tfrig_cluster_check_result
  tags: [cluster_check]

- name: Start MPI
  tfrig.stack.cluster:
    step: mpi
  register: tfrig_cluster_check_result
  tags: [cluster_check]

- name: Wait for MPI
  tfrig.stack.cluster:
    step: await_mpi
  register: tfrig_cluster_check_result
  tags: [cluster_check]

- name: End every process, and report
  tfrig.stack.cluster:
    step: leave
  register: tfrig_cluster_check_result
  tags: [cluster_check]
