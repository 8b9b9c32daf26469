"""Writes catalog/modules.txt: the modules that each well-known distribution holds, by its newest file on the index.

    .venv/bin/python -m tools.modules DOWNLOADS

DOWNLOADS is top-pypi-packages.json. Only the list of files is fetched of each wheel.
"""

from __future__ import annotations

import argparse
import json
import re
import sys
import tarfile
import tempfile
import textwrap
import zipfile
from functools import partial
from pathlib import Path

from packaging.utils import canonicalize_name

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.net import simple_index
from plugins.module_utils.net.client import Client
from plugins.plugin_utils.base.threads import map_side_by_side
from plugins.plugin_utils.catalog.loader import Catalog
from plugins.plugin_utils.catalog.modules import module_named_like
from plugins.plugin_utils.catalog.wheel import PACKAGES
from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.sources.clients import Sources
from plugins.plugin_utils.sources.contents import modules_at
from plugins.plugin_utils.sources.releases import Offer, Releases

HEADER = """\
`python -m tools.modules` writes this file, from the files on the index. It has the {count} most downloaded
distributions, by top-pypi-packages, in that order, and those of `also_known` in code.yml.
docs/catalog.md explains the format.

"""
MOST_DOWNLOADED = 8000
#: Nobody's code imports these: type stubs, nightly builds, NVIDIA's libraries, and the thousand clients of some clouds.
LEFT_OUT = re.compile(
    r"(types|mypy-boto3|nvidia|azure-mgmt|aws-cdk|apache-airflow|alibabacloud|tencentcloud|opentelemetry|pyobjc|"
    r"llama-index|django|pytest|flake8|sphinxcontrib|tree-sitter|dagster|dbt|pulumi)-.*|.*-(stubs|nightly)"
)
#: A distribution with more modules than this ships strays, and only those that are named like it count.
MOST_MODULES = 3


def entry_of(name: str, client: Client, catalog: Catalog) -> str:
    """Return the word of one distribution, or an empty string if it has no module."""
    try:
        links = simple_index.links(client, name)
        releases = Releases(Offer(link.file, link.url, day=link.day, is_yanked=link.yanked) for link in links)
        newest = releases.newest
        modules = modules_at(newest.readable, client) if newest and newest.readable else []
    except (TfrigError, zipfile.BadZipFile, tarfile.TarError, EOFError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        return ""
    modules = _main_modules(name, modules, catalog)
    if not modules:
        return ""
    return name + ("" if modules == [module_named_like(name)] else f"={','.join(modules)}")


def _main_modules(name: str, modules: list[str], catalog: Catalog) -> list[str]:
    """Return the modules that a distribution's users import."""
    strays = {*catalog.code.too_common, *sys.stdlib_module_names, "conftest", "versioneer", "ez_setup"}
    public = [
        module for module in modules if module.split(".")[0] not in strays and not re.search(r"(^|\.)_|__mypyc", module)
    ]
    if len(public) > MOST_MODULES:  # It may be one package that has no __init__.py.
        tops = sorted({module.split(".")[0] for module in public})
        alike = [module for module in (*tops, *public) if canonicalize_name(module) == name]
        public = alike[:1] or [module for module in public if "." not in module and module.lower() in name]
    return public


def main() -> None:
    """Write the file."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("downloads", type=Path)
    rows = json.loads(parser.parse_args().downloads.read_bytes())["rows"][:MOST_DOWNLOADED]
    catalog = Catalog()
    popular = [str(canonicalize_name(row["project"])) for row in rows]
    names = dict.fromkeys([*popular, *catalog.code.also_known, *catalog.code.preferred.values()])
    unwanted = {*PACKAGES, *catalog.package_names.renamed}
    wanted = [name for name in names if name not in unwanted and not LEFT_OUT.fullmatch(name)]
    with tempfile.TemporaryDirectory() as scratch:
        sources = Sources(parse_settings({}, None, local=True), Path(scratch))
        client = Client(sources.network(["pypi"]), "pypi")
        words = filter(None, map_side_by_side(partial(entry_of, client=client, catalog=catalog), wanted))
    body = textwrap.fill(" ".join(words), 120, break_on_hyphens=False, break_long_words=False)
    (catalog.directory / "modules.txt").write_text(f"{HEADER.format(count=MOST_DOWNLOADED)}{body}\n", "utf-8")


if __name__ == "__main__":
    main()
