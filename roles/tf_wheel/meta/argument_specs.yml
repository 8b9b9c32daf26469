---
argument_specs:
  main:
    short_description: Install TensorFlow's wheel and the Python packages of the lock
    description:
      - Each wheel becomes a store entry, with its bytecode.
      - C(tfrig_tf_wheel_result) gives its C(version), its C(paths) in the store, and its C(library_paths).
      - It reads every variable of the role C(tfrig.stack.plan).
    options:
      tfrig_tensorflow:
        description: The TensorFlow that it must match.
        type: raw
        default: latest
