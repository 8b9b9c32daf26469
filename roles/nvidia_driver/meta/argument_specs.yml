---
argument_specs:
  main:
    short_description: Install the NVIDIA driver that the GPUs and the chosen TensorFlow need
    description:
      - A working driver that is new enough is left alone. Only the step that installs becomes root.
      - Later roles of the collection skip a host that waits for a reboot, and the play goes on.
      - It reads every variable of the role C(tfrig.stack.plan).
    options:
      tfrig_driver:
        description: C(auto), C(upgrade), C(keep) or C(image).
        type: raw
        default: auto
      tfrig_driver_source:
        description: C(auto), C(ubuntu), C(debian) or C(nvidia).
        type: raw
        default: auto
      tfrig_reboot:
        description: Consent to reboot.
        type: raw
        default: false
