---
argument_specs:
  main:
    short_description: Install a GPU driver, and reboot where that is due (internal)
    description:
      - The roles C(tfrig.stack.nvidia_driver) and C(tfrig.stack.rocm) include it, once they have decided what to do.
    options: {}
