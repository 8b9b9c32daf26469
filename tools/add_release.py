"""Adds TensorFlow releases to catalog/wheels.yml from their wheels, and shows the diff.

.venv/bin/python -m tools.add_release 2.23.0
"""

from __future__ import annotations

import argparse
import difflib
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.lock import LockedFile
from plugins.module_utils.net import simple_index
from plugins.module_utils.net.cache import Cache
from plugins.module_utils.net.client import Client
from plugins.module_utils.net.fetcher import Fetcher, Transfer
from plugins.plugin_utils.base.collection import COLLECTION, load_yaml
from plugins.plugin_utils.catalog.wheel import OFFICIAL_PACKAGES, PACKAGES
from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.sources.clients import Sources
from plugins.plugin_utils.sources.pypi import size_of
from plugins.plugin_utils.wheels.inspector import inspect_wheel

HEADER = """\
---
# What each wheel needs, as read from the wheel. `python -m tools.add_release VERSION` writes this file.
# `versions` gives each release's Pythons. Releases whose wheels agree in all else share an entry.
"""
ARCHES = ("x86_64", "aarch64")
OLDEST_PYTHON = Version("3.6")
#: From this release `tensorflow` is the CUDA build, and `tensorflow-gpu` only a copy of it.
GPU_PACKAGE_ENDS = Version("2.1")
#: A smaller wheel only points to another package.
SMALLEST_WHEEL = 1_000_000

#: The Pythons and the facts of each wheel, by its package, CPU architecture and version.
Table = dict[tuple[str, str, str], tuple[list[str], dict[str, Any]]]


def table_of(text: str) -> Table:
    """Return the wheels that the text of catalog/wheels.yml describes."""
    table: Table = {}
    for entry in load_yaml(text) or []:
        facts = {key: value for key, value in entry.items() if key not in ("package", "arch", "versions")}
        for version, pythons in entry["versions"].items():
            table[entry["package"], entry["arch"], version] = (pythons, facts)
    return table


def text_of(table: Table) -> str:
    """Return the text of catalog/wheels.yml. Consecutive releases with the same facts share an entry."""
    entries: list[dict[str, Any]] = []
    for package, arch, version in sorted(table, key=lambda key: (*key[:2], Version(key[2]))):
        pythons, facts = table[package, arch, version]
        entry = {"package": package, "arch": arch, "versions": {}, **facts}
        if not entries or {**entries[-1], "versions": {}} != entry:
            entries.append(entry)
        entries[-1]["versions"][version] = list(pythons)
    return HEADER + "".join(
        "\n" + yaml.safe_dump([entry], sort_keys=False, default_flow_style=None, width=100) for entry in entries
    )


def wheels_of(links: list[simple_index.Link], release: Version) -> dict[str, dict[Version, simple_index.Link]]:
    """Return the Linux wheels of a release, by CPU architecture and then by Python."""
    found: dict[str, dict[Version, simple_index.Link]] = defaultdict(dict)
    for link in links:
        try:
            _name, version, _build, tags = parse_wheel_filename(link.file)
        except InvalidWheelFilename:
            continue
        if version != release:
            continue
        for tag in tags:
            arch = next((arch for arch in ARCHES if tag.platform.endswith(arch) and "linux" in tag.platform), None)
            if not arch or not tag.interpreter.startswith("cp3"):
                continue
            python = Version(f"3.{tag.interpreter.removeprefix('cp3')}")
            if python >= OLDEST_PYTHON:
                found[arch][python] = link
    return found


def inspected(
    release: Version, packages: list[str], arches: list[str], sources: Sources
) -> Iterator[tuple[tuple[str, str, str], Any]]:
    """Yield the table's entries for a release. Of each package and architecture, the newest Python's wheel is read."""
    network = sources.network(["pypi"])
    for package in packages:
        if package == "tensorflow-gpu" and release >= GPU_PACKAGE_ENDS:
            continue
        for arch, wheels in wheels_of(simple_index.links(Client(network, "pypi"), package), release).items():
            if arch not in arches:
                continue
            link = wheels[max(wheels)]
            file = LockedFile(
                name=package,
                version=str(release),
                component="",
                source="pypi",
                file=link.file,
                size=size_of(link.url, sources),
                sha256=link.sha256 or "",
            )
            if file.size < SMALLEST_WHEEL:
                continue
            print(f"reading {link.file}", file=sys.stderr)
            with tempfile.TemporaryDirectory() as directory:
                cache = Cache(Path(directory))
                Fetcher(cache, network).fetch({file: Transfer(link.url)})
                facts = inspect_wheel(cache.path(file).rename(Path(directory, link.file)))
            del facts["arch"]
            yield (package, arch, str(release)), (list(map(str, sorted(wheels))), facts)


def main() -> None:
    """Add the releases that the command line names, and print the diff."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("releases", nargs="+", type=Version)
    parser.add_argument("--catalog", type=Path, default=COLLECTION / "catalog/wheels.yml")
    parser.add_argument("--arch", action="append", choices=ARCHES, help="read only this architecture's wheels")
    parser.add_argument("--package", action="append", choices=PACKAGES, help="read this one, not the official ones")
    arguments = parser.parse_args()
    packages = arguments.package or list(OFFICIAL_PACKAGES)
    arches = arguments.arch or list(ARCHES)
    before = arguments.catalog.read_text() if arguments.catalog.exists() else ""
    table = table_of(before)
    with tempfile.TemporaryDirectory() as scratch:
        sources = Sources(parse_settings({}, None, local=True), Path(scratch))
        for release in arguments.releases:
            found = dict(inspected(release, packages, arches, sources))
            if not found:
                sys.exit(
                    f"The index has no Linux wheel of TensorFlow {release}. Give its full version, such as 2.22.0."
                )
            table.update(found)
            arguments.catalog.write_text(text_of(table))
    after = arguments.catalog.read_text()
    name = arguments.catalog.name
    print("".join(difflib.unified_diff(before.splitlines(True), after.splitlines(True), name, name)) or "No change.")


if __name__ == "__main__":
    try:
        main()
    except TfrigError as error:
        sys.exit(str(error))
