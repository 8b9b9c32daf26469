---
argument_specs:
  main:
    short_description: Find out why a TensorFlow does not work
    description:
      - It changes nothing and needs no root. The TensorFlow need not be one that tfrig installed.
      - It fails if it finds a problem. C(tfrig_doctor_result.report) is the report.
    options:
      tfrig_doctor_python:
        description: The Python to examine, by its path or its name.
        type: raw
      tfrig_doctor_timeout:
        description: How many seconds TensorFlow may run.
        type: raw
        default: 300
