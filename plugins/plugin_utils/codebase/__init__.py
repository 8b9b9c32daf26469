"""Reads a project's code, documents and saved models as data. Nothing of theirs is run."""
