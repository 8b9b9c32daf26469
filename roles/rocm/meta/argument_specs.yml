---
argument_specs:
  main:
    short_description: Install the ROCm that matches the chosen TensorFlow, and let users at AMD GPUs
    description:
      - HIP, MIOpen, rocBLAS, RCCL and the rest go into the store. Only a missing driver or group takes root.
      - C(tfrig_rocm_result) gives its C(version), its C(paths) in the store, and its C(library_paths).
      - It reads every variable of the role C(tfrig.stack.plan).
    options:
      tfrig_tensorflow:
        description: The TensorFlow that it must match.
        type: raw
        default: latest
      tfrig_gfx_override:
        description: Consent to run a GPU that ROCm does not accept as another of its family.
        type: raw
        default: false
      tfrig_gpu_users:
        description: The users who must be able to open C(/dev/kfd).
        type: raw
