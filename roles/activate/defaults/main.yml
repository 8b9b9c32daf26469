--- # Generated from the argument specs by `python -m tools.docs`.
tfrig_tensorflow: latest
