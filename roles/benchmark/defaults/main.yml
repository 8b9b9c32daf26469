--- # Generated from the argument specs by `python -m tools.docs`.
tfrig_benchmark_rounds: 5
