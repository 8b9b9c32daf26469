---
argument_specs:
  main:
    short_description: Assemble an environment from the store, verify it and make it live
    description:
      - The launcher C(bin/python) and C(bin/activate) set C(LD_LIBRARY_PATH), C(PATH) and C(XLA_FLAGS).
      - The component roles must have run. C(tfrig_activate_result.report) is the report.
      - It reads every variable of the role C(tfrig.stack.plan).
    options:
      tfrig_tensorflow:
        description: The TensorFlow that it must match.
        type: raw
        default: latest
