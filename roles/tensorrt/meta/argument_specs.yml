---
argument_specs:
  main:
    short_description: Install the TensorRT that the chosen TensorFlow asks for
    description:
      - It comes from NVIDIA's wheel or signed repository, or from a file of C(tfrig_files), and needs no root.
      - C(tfrig_tensorrt_result) gives its C(version), its C(paths) in the store, and its C(library_paths).
      - In a playbook of your own it adds C(tensorrt) to C(tfrig_with).
      - It reads every variable of the role C(tfrig.stack.plan).
    options:
      tfrig_tensorflow:
        description: The TensorFlow that it must match.
        type: raw
        default: latest
