--- # Generated from the argument specs by `python -m tools.docs`.
tfrig_keep: 2
tfrig_keep_cache: true
tfrig_force: false
