"""Writes catalog/wheel_links.yml: the well-known compiled packages whose wheels a lock need not read.

It reads each package's newest wheel for several Pythons, and keeps the package if none links a library of
catalog/native.yml. With no names, it reads again the packages that the file has. Names are added to those.

.venv/bin/python -m tools.wheel_links [NAME...]
"""

from __future__ import annotations

import argparse
import tempfile
import textwrap
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.utils import parse_wheel_filename

from plugins.plugin_utils.base.collection import COLLECTION
from plugins.plugin_utils.base.threads import map_side_by_side
from plugins.plugin_utils.catalog.loader import shipped_catalog
from plugins.plugin_utils.config.request import Request
from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.project.model import USUAL_INDEX
from plugins.plugin_utils.sources.clients import Sources
from plugins.plugin_utils.sources.indexes import OwnIndexes
from plugins.plugin_utils.sources.own_files import local_copy
from plugins.plugin_utils.sources.pypi import Target
from plugins.plugin_utils.wheels.links import links_of

FILE = COLLECTION / "catalog/wheel_links.yml"
HEADER = """\
---
# `python -m tools.wheel_links` writes this file. The wheels of these packages link none of the libraries of native.yml,
# so a lock does not fetch them to find out.
self_contained: [
"""
PYTHONS = ("3.6", "3.12")


def supplied_to(name: str, sources: Sources) -> set[str]:
    """Return the libraries of native.yml that the newest wheels of a package link."""
    indexes = OwnIndexes(Request(), sources, "x86_64")
    found: set[str] = set()
    for python in PYTHONS:
        target = Target(f"{python}.99", "x86_64", "2.31")
        usable = indexes.releases(name, python).usable(SpecifierSet(), target)
        newest = next((release.version for release in usable if release.has_wheel_for(target)), None)
        tags = set(target.tags())
        for offer in indexes.offers(USUAL_INDEX, name):
            if (
                offer.file.endswith(".whl")
                and f"-{newest}-" in offer.file
                and tags & parse_wheel_filename(offer.file)[3]
            ):
                wheel = local_copy(name, offer.place, "", sources)
                found.update(links_of(wheel))
                wheel.unlink()
                break
    return found & shipped_catalog().native.libraries.keys()


def main() -> None:
    """Read the wheels, and write the file."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*")
    known = shipped_catalog().native.self_contained
    names = sorted(parser.parse_args().names or known)
    with tempfile.TemporaryDirectory() as scratch:
        sources = Sources(parse_settings({"tfrig_cache_dir": scratch}, None, local=True), Path(scratch))
        links = dict(zip(names, map_side_by_side(lambda name: supplied_to(name, sources), names), strict=True))
    for name, sonames in links.items():
        if sonames:
            print(f"{name} links {', '.join(sorted(sonames))}, so each lock reads it.")
    kept = sorted(name for name in {*known, *names} if not links.get(name))
    listed = textwrap.fill(", ".join(kept), 120, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False)
    FILE.write_text(f"{HEADER}{listed}\n]\n", "utf-8")


if __name__ == "__main__":
    main()
