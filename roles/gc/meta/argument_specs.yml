---
argument_specs:
  main:
    short_description: Remove what is no longer needed
    description:
      - It keeps the live generations, some older ones, and whatever a running process uses.
      - It reads every variable of the role C(tfrig.stack.plan).
    options:
      tfrig_keep:
        description: How many older generations of each environment stay.
        type: raw
        default: 2
      tfrig_keep_cache:
        description: Whether the downloads of the generations that stay are kept.
        type: raw
        default: true
      tfrig_keep_modules:
        description: Whether the generations that modules name stay, or the versions that do.
        type: raw
        default: auto
      tfrig_force:
        description: Consent on a shared ROOT and, for an uninstall, where something is in use.
        type: raw
        default: false
