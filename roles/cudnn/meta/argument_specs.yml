---
argument_specs:
  main:
    short_description: Install the cuDNN that matches the chosen TensorFlow
    description:
      - It comes from NVIDIA, from conda-forge or from a file of C(tfrig_files), and needs no root.
      - C(tfrig_cudnn_result) gives its C(version), its C(paths) in the store, and its C(library_paths).
      - It reads every variable of the role C(tfrig.stack.plan).
    options:
      tfrig_tensorflow:
        description: The TensorFlow that it must match.
        type: raw
        default: latest
