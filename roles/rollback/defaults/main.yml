--- # Generated from the argument specs by `python -m tools.docs`.
tfrig_generation: parent
tfrig_restore_lock: false
