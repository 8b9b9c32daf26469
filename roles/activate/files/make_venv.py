"""Makes a writable venv over this environment, for `pip install` and `pip install -e .`.

It follows the environment through upgrades and rollbacks, and pip keeps to the environment's bounds there.
"""

import argparse
import os
import platform
import re
import runpy
import sys
from pathlib import Path
from shlex import quote

#: A shim starts one of the environment's programs, whose Python then takes the venv's packages first.
SHIM = """\
#!/bin/sh
# Made by tfrig-venv.
program={link}/bin/{name}
case "${{TFRIG_GENERATION-}}" in
    {generations}/*) [ ! -x "$TFRIG_GENERATION"/bin/{name} ] || program=$TFRIG_GENERATION/bin/{name} ;;
esac
[ -x "$program" ] || {{ echo "$program is gone. Install its environment again, as by tfrig install." >&2; exit 127; }}
TFRIG_VENV={venv} exec "$program" "$@"
"""
SHIM_START = SHIM.partition("program=")[0].encode()
PIP = """\
#!/bin/sh
exec {venv}/bin/python -m pip "$@"
"""
ACTIVATE = """\
# Source this file to use the venv in a shell. `deactivate` undoes it.
. {link}/bin/activate
export VIRTUAL_ENV={venv} PATH={venv}/bin:"$PATH"
"""
#: A program that embeds Python passes the shims by, and takes the venv for all there is. This line leads it on.
FOR_EMBEDDING = (
    "import os, site, sys; '_tfrig_start' in sys.modules or os.environ.update(TFRIG_VENV={venv}) or site.addsitedir("
    "os.path.realpath({link}) + '/lib/python%d.%d/site-packages' % sys.version_info[:2])\n"
)
ACTIVATE_IN = {"fish": "set -g _tfrig_script {}\nsource {}\n", "csh": "set _tfrig_script = {}\nsource {}\n"}


def make(venv: Path, generation: Path, move: bool) -> None:
    """Make or renew a venv over the generation's environment. With `move`, it may have followed another so far."""
    link = generation.parents[2] / "envs" / generation.parent.name
    settings = venv / "pyvenv.cfg"
    marker = f"tfrig = {link}\n"
    accepted_marker = "\ntfrig = " if move else marker
    is_ours = settings.exists() and accepted_marker in settings.read_text("utf-8")
    if venv.exists() and any(venv.iterdir()) and not is_ours:
        sys.exit(f"{venv} holds other files. Name a new or empty directory.")
    if ":" in str(venv) or generation.parents[1] in venv.parents:
        sys.exit(
            f"{venv} is inside the environment, or has a colon, which is not allowed in PATH. Name another directory."
        )
    venv.mkdir(parents=True, exist_ok=True)
    version = f"version = {platform.python_version()}\n"
    write(settings, f"home = {link}/bin\ninclude-system-site-packages = false\n{version}{marker}")
    for directory in ("bin", "lib/python3/site-packages"):
        (venv / directory).mkdir(parents=True, exist_ok=True)
    write(venv / ".gitignore", "*\n")
    for_embedding = FOR_EMBEDDING.format(venv=ascii(str(venv)), link=ascii(str(link)))
    write(venv / "lib/python3/site-packages/00-tfrig.pth", for_embedding)
    add_programs(venv, link, generation)
    for name, target in (("bin/python3", "python"), ("lib/python{}.{}".format(*sys.version_info), "python3")):
        if not (venv / name).is_symlink():
            (venv / name).symlink_to(target)
    configure_pip(venv, link)
    print(f"Use it:  source {quote(str(venv / 'bin/activate'))}")


def configure_pip(venv: Path, link: Path) -> None:
    """Point the venv's pip.conf at the environment's constraints, and keep what the user has added to that file."""
    constraints = (link / "share/tfrig/constraints.txt").as_uri()  # pip would split a plain path at a space.
    path = venv / "pip.conf"
    text = os.fsdecode(path.read_bytes()) if path.exists() else f"[install]\nconstraint = {constraints}\n"
    write(path, re.sub(r"file:///\S*/share/tfrig/constraints\.txt", constraints, text))


def add_programs(venv: Path, link: Path, generation: Path) -> None:
    """Write the activate scripts, pip, and a shim for each of the environment's programs.

    A program that pip has put into the venv wins over the environment's.
    """
    places = {"venv": quote(str(venv)), "link": quote(str(link)), "generations": quote(str(generation.parent))}
    programs = venv / "bin"
    write(programs / "activate", ACTIVATE.format(**places))
    quoted = runpy.run_path(str(generation / "libexec/translate.py"))["quoted"]
    for shell, template in ACTIVATE_IN.items():
        own = quoted(shell, str(programs / "activate"))
        of_environment = quoted(shell, str(link / f"bin/activate.{shell}"))
        write(programs / f"activate.{shell}", template.format(own, of_environment))
    for name in ("pip", "pip3"):
        write(programs / name, PIP.format(**places), 0o755)
    shims = {path.name for path in programs.iterdir() if is_shim(path)}
    offered = {path.name for path in (generation / "bin").iterdir() if os.access(path, os.X_OK)} - {"python3"}
    for name in shims - offered:
        (programs / name).unlink()
    for name in offered:
        if name == "python" or name in shims or not os.path.lexists(programs / name):
            write(programs / name, SHIM.format(name=quote(name), **places), 0o755)


def is_shim(path: Path) -> bool:
    """Return whether a file is a shim that this program has written."""
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(len(SHIM_START)) == SHIM_START


def write(path: Path, text: str, mode: int = 0o644) -> None:
    """Replace a file if its text differs, with one rename, since a job may be starting it meanwhile."""
    if not (path.is_file() and path.read_bytes() == os.fsencode(text)):
        scratch = path.with_name(f".{path.name}.{os.getpid()}")
        scratch.write_bytes(os.fsencode(text))
        scratch.chmod(mode)
        scratch.replace(path)


def main() -> None:
    """Make the venv that the command line names."""
    parser = argparse.ArgumentParser(prog="tfrig-venv", description=__doc__)
    parser.add_argument("directory", metavar="DIR")
    parser.add_argument("--move", action="store_true", help="also if it has followed another environment so far")
    options = parser.parse_args()
    venv = Path(os.path.realpath(options.directory))
    try:
        make(venv, Path(os.path.realpath(__file__)).parents[1], options.move)
    except OSError as error:
        sys.exit(f"{error.filename or venv}: {error.strerror}. Name a directory that you may write to.")


if __name__ == "__main__":
    main()
