---
argument_specs:
  main:
    short_description: Install MPI for the chosen TensorFlow
    description:
      - C(tfrig_mpi) chooses MPICH or Open MPI. The environment gets C(mpirun) and C(mpi4py).
      - C(tfrig_mpi_result) gives its C(version), its C(paths) in the store, and its C(library_paths).
      - In a playbook of your own it adds C(mpi) to C(tfrig_with).
      - It reads every variable of the role C(tfrig.stack.plan).
    options:
      tfrig_tensorflow:
        description: The TensorFlow that it must match.
        type: raw
        default: latest
