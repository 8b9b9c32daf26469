"""Assembling, checking and switching the generations of an environment."""
