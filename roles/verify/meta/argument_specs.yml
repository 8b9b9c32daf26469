---
argument_specs:
  main:
    short_description: Prove that an environment works
    description:
      - On its own it checks the live generations, changes nothing, and gives C(tfrig_verify_result.report).
      - It reads every variable of the role C(tfrig.stack.plan).
    options:
      tfrig_root:
        description: The directory on the host that holds the store and the environments.
        type: raw
