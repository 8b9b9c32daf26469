"""`python -m pip` in a generation: the interpreter's own pip, which may change a venv and not the environment."""

import contextlib
import ensurepip
import glob
import importlib
import os
import runpy
import sys
from typing import Any

ADVICE = """\
This environment is locked, so pip does not change it.
  For everyone, and for good: `tfrig add` it, or add it to the setting packages and install again.
  For your own work:          tfrig-venv DIR, and then DIR/bin/pip install ...
"""
LAST_WITH_THE_OLD_RESOLVER = 20
#: These commands must not list TensorFlow's other names, which only satisfy the packages that ask for them.
LISTING = ("freeze", "list", "inspect")
#: With one of these options, `pip install` leaves the environment alone.
HARMLESS = ("--target", "-t", "--dry-run", "--help", "-h")


def combine_constraints() -> None:
    """Make the pip of Python 3.6 and 3.7 obey both a constraint and a requirement on one package.

    Left alone, it keeps the first and drops the other, so that `pip install numpy==1.15.4` would do nothing.
    """
    importlib.import_module("pip._internal")
    requirement_set = importlib.import_module("pip._internal.req.req_set").RequirementSet
    add = requirement_set.add_requirement

    def add_requirement(self: Any, new: Any, *arguments: Any, **options: Any) -> Any:
        with contextlib.suppress(KeyError):
            earlier = self.get_requirement(new.name) if new.name else None
            has_constraint = new.constraint or (earlier and earlier.constraint)
            if earlier and has_constraint and new.match_markers(options.get("extras_requested")):
                earlier.req.specifier &= new.req.specifier
        return add(self, new, *arguments, **options)

    requirement_set.add_requirement = add_requirement


def main(arguments: "list[str]") -> None:
    """Run the pip that came with the interpreter, unless it would change the locked environment."""
    if os.path.isdir(os.path.join(sys.prefix, ".tfrig")):
        os.environ["PIP_DISABLE_PIP_VERSION_CHECK"] = "1"
        changes_packages = "install" in arguments or "uninstall" in arguments
        if changes_packages and not any(word.startswith(HARMLESS) for word in arguments):
            sys.exit(ADVICE.rstrip())
    if next((word for word in arguments if not word.startswith("-")), "") in LISTING:
        sys.path[:] = [directory for directory in sys.path if not directory.endswith("/share/tfrig/provided")]
    sys.path[:0] = glob.glob(os.path.join(glob.escape(os.path.dirname(ensurepip.__file__)), "_bundled/pip-*.whl"))
    for name in [name for name in sys.modules if name.partition(".")[0] == "pip"]:
        del sys.modules[name]
    if int(importlib.import_module("pip").__version__.split(".")[0]) <= LAST_WITH_THE_OLD_RESOLVER:
        combine_constraints()
    runpy.run_module("pip", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main(sys.argv[1:])
