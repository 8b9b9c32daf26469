"""Does the launcher's work in a Python that another program embeds, as R's reticulate does. It needs Python 3.6."""

import contextlib
import ctypes
import os
import subprocess
from pathlib import Path

PRINT_VARIABLES = "import os; os.write(1, b'\\0'.join(name + b'=' + value for name, value in os.environb.items()))"
#: The launcher's shell sets these for itself.
OF_THE_SHELL = (b"_", b"PWD", b"OLDPWD", b"SHLVL")
DRIVER_LIBRARIES = ("libcuda.so.1", "libnvidia-ptxjitcompiler.so.1", "libnvidia-ml.so.1")


def act_as_the_launcher(generation: str) -> None:
    """Set the launcher's variables, and load the libraries to which its LD_LIBRARY_PATH would have led."""
    launcher = os.path.join(generation, "bin/python")
    printed = subprocess.check_output([launcher, "-ISc", PRINT_VARIABLES], stdin=subprocess.DEVNULL)
    for line in printed.split(b"\0"):
        name, __, value = line.partition(b"=")
        if name not in OF_THE_SHELL:
            os.environb[name] = value
    directories = [Path(entry) for entry in os.environ.get("LD_LIBRARY_PATH", "").split(":") if entry]
    for library in DRIVER_LIBRARIES:
        paths = (directory / library for directory in directories if directory.resolve().name != "stubs")
        next(filter(load, paths), None)
    load_all(sorted(Path(generation, "libexec/openers").glob("*")))


def load_all(libraries: "list[Path]") -> None:
    """Load each library that can be loaded. One that needs a later one succeeds in a later round."""
    while libraries:
        waiting = [library for library in libraries if not load(library)]
        libraries = waiting if len(waiting) < len(libraries) else []


def load(library: Path) -> bool:
    """Return whether a library has loaded. One that needs the driver does not, on a host that has none."""
    with contextlib.suppress(OSError):
        ctypes.CDLL(str(library))
        return True
    return False
