"""`python -m pip` in a generation: the interpreter's own pip, which may change a venv and not the environment."""

import ensurepip
import glob
import os
import runpy
import sys

ADVICE = """\
This environment is locked, so pip does not change it.
  For everyone, and for good: `tfrig add` it, or add it to tfrig_packages and run gpu_box.yml.
  For your own work:          tfrig-venv DIR, and then DIR/bin/pip install ...
"""
HARMLESS = ("--target", "-t", "--dry-run", "--help", "-h")


def main(arguments: "list[str]") -> None:
    if os.path.isdir(os.path.join(sys.prefix, ".tfrig")):
        os.environ["PIP_DISABLE_PIP_VERSION_CHECK"] = "1"
        if {"install", "uninstall"} & set(arguments) and not any(word.startswith(HARMLESS) for word in arguments):
            sys.exit(ADVICE.rstrip())
    sys.path[:0] = glob.glob(os.path.join(glob.escape(os.path.dirname(ensurepip.__file__)), "_bundled/pip-*.whl"))
    for name in [name for name in sys.modules if name.partition(".")[0] == "pip"]:
        del sys.modules[name]
    runpy.run_module("pip", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main(sys.argv[1:])
