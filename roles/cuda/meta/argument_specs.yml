---
argument_specs:
  main:
    short_description: Install the CUDA libraries, ptxas and libdevice that match the chosen TensorFlow
    description:
      - They come from NVIDIA's wheels or from conda-forge, and need no root.
      - C(tfrig_cuda_result) gives its C(version), its C(paths) in the store, and its C(library_paths).
      - It reads every variable of the role C(tfrig.stack.plan).
    options:
      tfrig_tensorflow:
        description: The TensorFlow that it must match.
        type: raw
        default: latest
