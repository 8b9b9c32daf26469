"""Pure: request + hardware + catalog -> a plan, or a refusal."""
