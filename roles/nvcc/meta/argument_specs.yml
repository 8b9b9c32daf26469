---
argument_specs:
  main:
    short_description: Install the CUDA compiler that matches the chosen TensorFlow
    description:
      - With it come CUDA's headers and a GCC that it accepts. The environment sets C(CUDA_HOME).
      - C(tfrig_nvcc_result) gives its C(version), its C(paths) in the store, and its C(library_paths).
      - In a playbook of your own it adds C(nvcc) to C(tfrig_with).
      - It reads every variable of the role C(tfrig.stack.plan).
    options:
      tfrig_tensorflow:
        description: The TensorFlow that it must match.
        type: raw
        default: latest
