"""A lock, or a generation of it, in the formats of other tools."""
