"""Plan -> lock: finds the exact file of everything that a plan names."""
