--- # Generated from the argument specs by `python -m tools.docs`.
tfrig_driver: auto
tfrig_driver_source: auto
tfrig_reboot: false
