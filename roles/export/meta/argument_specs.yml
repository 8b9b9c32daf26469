---
argument_specs:
  main:
    short_description: Write each lock as a bill of materials, a pylock.toml or an image
    description:
      - It refuses a lock that is missing or stale.
      - Its result is C(tfrig_export_result).
    options:
      tfrig_export:
        description: What C(export.yml) writes, of C(cyclonedx), C(pylock) and C(oci).
        type: raw
      tfrig_export_path:
        description: >-
          Its file on the controller, or a directory, which several locks need. By default the current directory.
        type: raw
      tfrig_export_base:
        description: For C(oci), the image to build on. It is a name in Docker, or the path of an archive.
        type: raw
