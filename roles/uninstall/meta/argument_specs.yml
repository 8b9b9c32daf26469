---
argument_specs:
  main:
    short_description: Remove what tfrig installed
    description:
      - Files that tfrig did not install stay, also inside its directory.
      - It reads every variable of the role C(tfrig.stack.plan).
    options:
      tfrig_only:
        description: The environments that it concerns.
        type: raw
      tfrig_force:
        description: Consent on a shared ROOT and, for an uninstall, where something is in use.
        type: raw
        default: false
