"""Reads the errors that Python prints."""

import re

#: These match how Python says that a dotted name is missing. The groups together are that name.
MISSING = (
    re.compile(r"No module named '([\w.]+)'"),
    re.compile(r"module '([\w.]+)' has no attribute '(\w+)'"),
    re.compile(r"cannot import name '(?P<last>\w+)' from '([\w.]+)'"),
    re.compile(r"`(np\.\w+)` was removed"),
)
#: The modules of TensorFlow's interface have these real names.
INNER_NAMES = re.compile(r"^tensorflow(_core)?(\._api\.v\d)?|^np(?=\.)")


def missing_names(error: str) -> list[str]:
    """Return the dotted names of which an error says that they are missing."""
    names = []
    for found in (match for pattern in MISSING for match in pattern.finditer(error)):
        name = ".".join(reversed(found.groups()) if "last" in found.groupdict() else found.groups())
        names.append(INNER_NAMES.sub(lambda inner: "numpy" if inner[0] == "np" else "tensorflow", name))
    return names
