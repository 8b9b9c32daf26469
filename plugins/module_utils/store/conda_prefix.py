"""The store entry of the user's conda packages."""

from __future__ import annotations

import json
from pathlib import Path

from ..common.fs import read_json, remove

#: This file of the entry has, for each package, the names of its programs.
PROGRAMS = "share/tfrig/programs.json"


def finish(prefix: Path) -> None:
    """Record which package has which programs, while conda's records are there, and keep programs from writing here."""
    records = {record["name"]: record for record in map(read_json, sorted(prefix.glob("conda-meta/*.json")))}

    def programs_of(name: str) -> set[str]:
        """Return a package's programs. An empty package stands for those that it depends on."""
        reached = [name]
        for each in reached:
            if not records[each]["files"]:
                needs = (need.split()[0] for need in records[each]["depends"])
                reached += [need for need in needs if need in records and need not in reached]
        files = (file for each in reached for file in records[each]["files"])
        return {file[len("bin/") :] for file in files if file.count("/") == 1 and file.startswith("bin/")}

    listed = {name: sorted(each for each in programs_of(name) if not each.startswith(".")) for name in records}
    (prefix / PROGRAMS).parent.mkdir(parents=True, exist_ok=True)
    (prefix / PROGRAMS).write_text(json.dumps(listed, sort_keys=True))
    remove(prefix / ".messages.txt")  # It has the path of the scratch directory.
    # With a file in the place of this directory, fontconfig and others keep their caches in the user's home.
    remove(prefix / "var/cache")
    (prefix / "var").mkdir(exist_ok=True)
    (prefix / "var/cache").touch()
