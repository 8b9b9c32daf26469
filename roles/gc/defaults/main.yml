--- # Generated from the argument specs by `python -m tools.docs`.
tfrig_keep: 2
tfrig_keep_cache: true
tfrig_keep_modules: auto
tfrig_force: false
