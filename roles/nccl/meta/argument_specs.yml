---
argument_specs:
  main:
    short_description: Install the NCCL that matches the chosen TensorFlow
    description:
      - It is installed where the wheel loads it, or where O(tfrig_with) names it. Older wheels have it built in.
      - C(tfrig_nccl_result) gives its C(version), its C(paths) in the store, and its C(library_paths).
      - In a playbook of your own it adds C(nccl) to C(tfrig_with).
      - It reads every variable of the role C(tfrig.stack.plan).
    options:
      tfrig_tensorflow:
        description: The TensorFlow that it must match.
        type: raw
        default: latest
