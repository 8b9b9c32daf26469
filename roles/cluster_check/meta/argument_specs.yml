---
argument_specs:
  main:
    short_description: Prove that the play's hosts can train together
    description:
      - It needs the strategy C(linear), and all hosts in one batch.
      - Its result is C(tfrig_cluster_check_result).
    options:
      tfrig_cluster_timeout:
        description: The seconds that the whole check may take.
        type: raw
        default: 300
