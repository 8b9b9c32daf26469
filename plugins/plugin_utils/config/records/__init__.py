"""One record for each setting. Its parsing, its flag, the roles' argument specs and the manual all derive from it.

A record is a field of a dataclass, so the code that uses a setting reads a typed attribute. `tfrig --help` and
`tfrig run` import this package, so nothing here may import yaml, packaging or the catalog until it reads a value.
"""
