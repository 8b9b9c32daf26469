"""Pure: the verdicts on what the hosts of a cluster have found. Every host comes to the same ones."""
