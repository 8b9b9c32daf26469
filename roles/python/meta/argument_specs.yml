---
argument_specs:
  main:
    short_description: Install the Python that suits the chosen TensorFlow
    description:
      - The interpreter comes from conda-forge. The installers that fill the store come with it.
      - C(tfrig_python_result) gives its C(version), its C(paths) in the store, and its C(library_paths).
      - It reads every variable of the role C(tfrig.stack.plan).
    options:
      tfrig_tensorflow:
        description: The TensorFlow that it must match.
        type: raw
        default: latest
