"""Which Python files of an entry get their bytecode at the install, and the commands that write it."""

from __future__ import annotations

import re
from pathlib import Path

from .manifest import SEALED_AT, walk

#: No import of a package loads these, or only the one that a program names. Python compiles those few itself.
SELDOM_IMPORTED = re.compile(
    r"(.*/)?tests/|pygments/(lexers|styles)/[^_]|numpy/(distutils|f2py)/|(idlelib|lib2to3|pydoc_data|turtledemo)/"
)
#: The batches have a fixed size, whatever the cores: the bytes of a file can depend on those compiled before it.
FILES_IN_A_BATCH = 250
#: This script writes bytecode that is the same on every host, with no paths and the sealed time. A hash in place of
#: that time would have each import read the source too. It skips files that are no valid Python.
SCRIPT = f"""
import os, py_compile, sys
modes = getattr(py_compile, "PycInvalidationMode", None)
for name in sys.argv[2:]:
    path = os.path.join(sys.argv[1], name)
    os.utime(path, ({SEALED_AT}, {SEALED_AT}))
    try:
        py_compile.compile(path, None, name, True, -1, *([modes.TIMESTAMP] if modes else []))
    except py_compile.PyCompileError:
        pass
"""


def commands(python: Path, directory: Path) -> list[list[str]]:
    """Return the commands that compile the files below a directory of Python's path. They can run side by side."""
    files = (name for name, item in walk(directory) if name.endswith(".py") and not item.is_symlink())
    sources = sorted(name for name in files if not SELDOM_IMPORTED.match(name))
    command = [str(python), "-B", "-s", "-S", "-W", "ignore", "-c", SCRIPT, str(directory)]
    return [command + sources[start : start + FILES_IN_A_BATCH] for start in range(0, len(sources), FILES_IN_A_BATCH)]
