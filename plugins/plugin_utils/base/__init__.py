"""Versions, the collection's own files, and work that the hosts of a run share."""
