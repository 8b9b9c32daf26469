"""Reads the file in which a user's project names its packages, whichever tool that is for."""
