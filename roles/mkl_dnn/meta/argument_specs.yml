---
argument_specs:
  main:
    short_description: Select the TensorFlow wheel and the settings that give MKL-DNN
    description:
      - That is Intel's wheel before 2.5. Later ones are switched on by C(tfrig_mkl_dnn_result.variables).
      - C(tfrig_mkl_dnn_result) gives its C(version), its C(paths) in the store, and its C(library_paths).
      - The role C(tfrig.stack.tf_wheel) installs that wheel. Only in a play without it does this role do so.
      - In a playbook of your own it adds C(mkl_dnn) to C(tfrig_with).
      - It reads every variable of the role C(tfrig.stack.plan).
    options:
      tfrig_tensorflow:
        description: The TensorFlow that it must match.
        type: raw
        default: latest
