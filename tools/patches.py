"""Writes catalog/patches.yml: the hashes of each library whose element-wise kernels serve Hopper alone.

.venv/bin/python -m tools.patches

It fetches one wheel for each library that the file does not have yet.
"""

from __future__ import annotations

import base64
import io
import re
import shutil
import tempfile
import zipfile
from fnmatch import fnmatch
from pathlib import Path

import yaml

from plugins.module_utils.common.fs import sha256_of
from plugins.module_utils.net import simple_index
from plugins.module_utils.net.client import Client
from plugins.module_utils.store.patches import make_ptx_portable
from plugins.plugin_utils.base.collection import COLLECTION, load_yaml
from plugins.plugin_utils.catalog.loader import shipped_catalog
from plugins.plugin_utils.catalog.patches import LIBRARY, with_portable_ptx
from plugins.plugin_utils.catalog.wheel import Wheel
from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.sources.clients import Sources
from plugins.plugin_utils.sources.contents import RemoteFile
from plugins.plugin_utils.sources.pypi import size_at

FILE = COLLECTION / "catalog/patches.yml"
HEADER = f"""\
---
# `python -m tools.patches` writes this file. For each release and Python, it has the sha256 of
# {LIBRARY} before and after the patch that makes its PTX portable.
"""


def url_of(wheel: Wheel, python: str, client: Client) -> str:
    """Return the URL of a wheel's file for one Python."""
    name = f"{wheel.package}-{wheel.version}-cp{python.replace('.', '')}-*linux*_{wheel.arch}.whl"
    return next(link.url for link in simple_index.links(client, wheel.package) if fnmatch(link.file, name))


def recorded_hash(url: str, client: Client) -> str:
    """Return the library's sha256 by the wheel's RECORD. Only the end of the wheel is fetched."""
    with zipfile.ZipFile(io.BufferedReader(RemoteFile(url, size_at(url, client), client))) as wheel:
        record = wheel.read(next(name for name in wheel.namelist() if name.endswith(".dist-info/RECORD"))).decode()
    (digest,) = re.findall(rf"^{re.escape(LIBRARY)},sha256=([\w-]+),", record, re.MULTILINE)
    return base64.urlsafe_b64decode(f"{digest}=").hex()


def patched_hash(url: str, client: Client) -> str:
    """Fetch a wheel, patch its library, and return the sha256 of the result."""
    with tempfile.TemporaryDirectory() as scratch:
        archive = Path(scratch, "wheel.zip")
        with client.open(url, {}) as response, archive.open("wb") as stream:
            shutil.copyfileobj(response, stream)
        with zipfile.ZipFile(archive) as wheel:
            library = Path(wheel.extract(LIBRARY, scratch))
        make_ptx_portable(library)
        return sha256_of(library)


def write_table(client: Client) -> None:
    """Read the wheels, and write the file after each."""
    table = load_yaml(FILE.read_bytes())
    results = {hashes["before"]: hashes["after"] for pythons in table.values() for hashes in pythons.values()}
    for wheel in shipped_catalog().wheels.values():
        if with_portable_ptx(wheel) == wheel:
            continue
        for python in wheel.pythons:
            url = url_of(wheel, python, client)
            before = recorded_hash(url, client)
            if before not in results:
                results[before] = patched_hash(url, client)
            table.setdefault(wheel.version, {})[python] = {"before": before, "after": results[before]}
            FILE.write_text(HEADER + yaml.safe_dump(table, sort_keys=False), "utf-8")
            print(f"{wheel.version} on {python}: {results[before]}", flush=True)


def main() -> None:
    """Write the file from the usual index."""
    with tempfile.TemporaryDirectory() as scratch:
        write_table(Client(Sources(parse_settings({}, None, local=True), Path(scratch)).network(["pypi"]), "pypi"))


if __name__ == "__main__":
    main()
