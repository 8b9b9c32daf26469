---
argument_specs:
  main:
    short_description: Fill a host's cache with the files of its locks
    description:
      - Files are fetched side by side, resumed and checked against their sha256.
      - Without this role, each component fetches its own files.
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
        description: The folder on the host that holds the store and the environments.
        type: raw
