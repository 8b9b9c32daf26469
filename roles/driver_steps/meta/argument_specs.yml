---
argument_specs:
  main:
    short_description: Install a GPU driver, and reboot where that is due (internal)
    description:
      - The roles C(tfrig.stack.nvidia_driver) and C(tfrig.stack.rocm) include it.
    options:
      driver_steps_vendor:
        description: Whose driver.
        choices: [nvidia, amd]
        required: true
