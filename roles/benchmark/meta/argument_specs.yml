---
argument_specs:
  main:
    short_description: Measure each live environment beside the official wheel of its release
    description:
      - The official wheel goes into the store for the time of the run, and gc removes it.
      - C(tfrig_benchmark_result.report) has the ratios.
      - It reads every variable of the role C(tfrig.stack.plan).
    options:
      tfrig_benchmark_rounds:
        description: How often each side runs each workload.
        type: raw
        default: 5
      tfrig_benchmark_script:
        description: >-
          A Python script that is timed in place of the usual workloads. A path on the host, or else a single
          file on the controller.
        type: raw
      tfrig_benchmark_args:
        description: The arguments of that script, as a list or as one line.
        type: raw
