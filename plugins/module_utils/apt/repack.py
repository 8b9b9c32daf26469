"""Makes a package again from its installed files, for a version that the archive no longer has."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from pathlib import Path

from ..common import commands

#: What dpkg adds to a package's own fields.
STATE_FIELDS = re.compile(r"^(Status|Conffiles|Config-Version|Triggers-\w+):.*\n(?: .*\n)*", re.MULTILINE)
#: A path in `dpkg-query --listfiles`, and where it has been diverted to.
LISTED = re.compile(r"^(/.*)(?:\n(?:locally diverted|diverted by \S+) to: (.*))?", re.MULTILINE)


def repack(package: str, target: Path) -> commands.Result:
    """Build the file `target` from an installed package, and return dpkg-deb's result."""
    if not _query("--status", package):  # The name is installed for several architectures.
        package += ":" + commands.output("dpkg", "--print-architecture")
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        tree = Path(scratch, "tree")
        (tree / "DEBIAN").mkdir(parents=True)
        listed = LISTED.findall(_query("--listfiles", package))
        files = {Path(name): Path(diverted or name) for name, diverted in listed}
        directories = {parent for path in files for parent in path.parents}
        for path, actual in sorted(files.items()):
            if path != path.parent and os.path.lexists(actual):
                # A directory of the package may be a link here, as /lib is.
                _copy(actual.resolve() if path in directories else actual, tree / path.relative_to("/"))
        for script in map(Path, _query("--control-path", package).split()):
            shutil.copy(script, tree / "DEBIAN" / script.suffix[1:])
        status = _query("--status", package) + "\n"
        conffiles = re.findall(r"^ (/.*) [0-9a-f]{32}$", status, re.MULTILINE)
        present = [name for name in conffiles if (tree / name[1:]).is_file()]
        (tree / "DEBIAN/conffiles").write_text("".join(f"{name}\n" for name in present))
        (tree / "DEBIAN/control").write_bytes(STATE_FIELDS.sub("", status).encode())
        return commands.run("dpkg-deb", "--nocheck", "-Znone", "--build", str(tree), str(target))


def _query(verb: str, package: str) -> str:
    return commands.output("dpkg-query", verb, package)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir() and not source.is_symlink():
        target.mkdir(exist_ok=True)
    else:
        shutil.copyfile(source, target, follow_symlinks=False)
    os.lchown(target, source.lstat().st_uid, source.lstat().st_gid)
    shutil.copystat(source, target, follow_symlinks=False)
