--- # Generated from the argument specs by `python -m tools.docs`.
tfrig_cluster_timeout: 300
