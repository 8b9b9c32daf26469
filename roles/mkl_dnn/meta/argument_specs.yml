---
argument_specs:
  main:
    short_description: Install the TensorFlow wheel that has MKL-DNN
    description:
      - That is Intel's wheel before 2.5. Later ones are switched on by C(tfrig_mkl_dnn_result.variables).
      - C(tfrig_mkl_dnn_result) gives its C(version), its C(paths) in the store, and its C(library_paths).
      - In a playbook of your own it adds C(mkl_dnn) to C(tfrig_with).
      - It reads every variable of the role C(tfrig.stack.plan).
    options:
      tfrig_tensorflow:
        description: The TensorFlow that it must match.
        type: raw
        default: latest
      tfrig_accelerator:
        description: C(auto), C(cuda) or C(cpu).
        type: raw
        default: auto
      tfrig_root:
        description: The directory on the host that holds the store and the environments.
        type: raw
