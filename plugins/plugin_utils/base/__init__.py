"""Versions, the collection's own files, stamps of local files, the journal, and work that the hosts of a run share."""
