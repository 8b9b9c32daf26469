"""Makes a writable venv over this environment, for `pip install` and `pip install -e .`.

It follows the environment through upgrades and rollbacks, and pip keeps to the environment's bounds there.
"""

import argparse
import os
import sys
from pathlib import Path
from shlex import quote

PYTHON = """\
#!/bin/sh
python={link}/bin/python
case "${{TFRIG_GENERATION-}}" in
    {generations}/*) [ ! -x "$TFRIG_GENERATION/bin/python" ] || python=$TFRIG_GENERATION/bin/python ;;
esac
[ -x "$python" ] || {{ echo "$python is gone. Run gpu_box.yml to install it again." >&2; exit 127; }}
TFRIG_VENV={venv} exec "$python" "$@"
"""
PIP = """\
#!/bin/sh
exec {venv}/bin/python -m pip "$@"
"""
ACTIVATE = """\
# Source this file to use the venv in a shell. `deactivate` undoes it.
. {link}/bin/activate
export VIRTUAL_ENV={venv} PATH={venv}/bin:"$PATH"
"""


def make(venv: Path, generation: Path) -> None:
    link = generation.parents[2] / "envs" / generation.parent.name
    marker, version = f"tfrig = {link}\n", "{}.{}".format(*sys.version_info)
    settings = venv / "pyvenv.cfg"
    if venv.exists() and any(venv.iterdir()) and not (settings.exists() and marker in settings.read_text("utf-8")):
        sys.exit(f"{venv} holds other files. Name a new or empty directory.")
    if ":" in str(venv) or generation.parents[1] in venv.parents:
        sys.exit(
            f"{venv} is inside the environment, or has a colon, which is not allowed in PATH. Name another directory."
        )
    for directory in ("bin", "lib/python3/site-packages"):
        (venv / directory).mkdir(parents=True, exist_ok=True)
    settings.write_text(f"home = {link}/bin\ninclude-system-site-packages = false\n{marker}", "utf-8")
    places = {"venv": quote(str(venv)), "link": quote(str(link)), "generations": quote(str(generation.parent))}
    for name, template in (("python", PYTHON), ("pip", PIP), ("pip3", PIP), ("activate", ACTIVATE)):
        (venv / "bin" / name).write_bytes(os.fsencode(template.format(**places)))
        (venv / "bin" / name).chmod(0o644 if template is ACTIVATE else 0o755)
    for name, target in (("bin/python3", "python"), (f"lib/python{version}", "python3")):
        if not (venv / name).is_symlink():
            (venv / name).symlink_to(target)
    if not (venv / "pip.conf").exists():  # As a URL, since pip would split a path at a space.
        (venv / "pip.conf").write_text(f"[install]\nconstraint = {(link / 'share/tfrig/constraints.txt').as_uri()}\n")
    print(f"Use it:  source {quote(str(venv / 'bin/activate'))}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="tfrig-venv", description=__doc__)
    parser.add_argument("directory", metavar="DIR")
    venv = Path(os.path.realpath(parser.parse_args().directory))
    try:
        make(venv, Path(os.path.realpath(__file__)).parents[1])
    except OSError as error:
        sys.exit(f"{error.filename or venv}: {error.strerror}. Name a directory that you may write to.")


if __name__ == "__main__":
    main()
