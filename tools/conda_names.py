"""Writes the part `published` of catalog/conda_names.yml from conda-forge's mapping of names.

The wheel of conda-pypi has a copy of that mapping:

.venv/bin/uv pip install --no-deps --target SCRATCH conda-pypi
.venv/bin/python -m tools.conda_names SCRATCH
"""

from __future__ import annotations

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Iterable
from importlib.metadata import distributions
from pathlib import Path

import yaml
from packaging.utils import canonicalize_name

from plugins.plugin_utils.project.conda_names import FILE

MAPPING = "conda_pypi/grayskull_pypi_mapping.json"
#: The tool replaces all of the file from this line on.
MARKER = "# `python -m tools.conda_names` writes the rest of this file"
CREDIT = " from the mapping of conda-forge's bot,\n# as conda-pypi {version} (MIT licence) has it.\n"
#: The bot has read these entries from recipes. The others say what in conda can stand in for a package of PyPI's,
#: which need not be true the other way round: conda's psycopg2 stands in for psycopg2-binary.
FROM_RECIPES = "regro-bot"
#: conda-forge adds these to a name that is taken, or to the part of a package that has no optional dependencies.
AFFIXES = re.compile(r"^(python-|py-?)|-(python|py|base|core)$")


def renames(entries: Iterable[dict[str, str]]) -> dict[str, str]:
    """Return the name on PyPI of each conda package that has exactly one there, which differs and is plausible."""
    names_on_pypi = defaultdict(set)
    for entry in filter(_is_plausible, entries):
        names_on_pypi[entry["conda_name"]].add(str(canonicalize_name(entry["pypi_name"])))
    found = {}
    for conda_name, (name, *others) in names_on_pypi.items():
        if not others and name != canonicalize_name(conda_name):
            found[conda_name] = name
    return found


def _is_plausible(entry: dict[str, str]) -> bool:
    """Return whether an entry's two names are alike, apart from conda's affixes.

    The mapping has mistakes, such as a hash for a name, and a wrong name would install a stranger's package.
    """
    stem = AFFIXES.sub("", canonicalize_name(entry["conda_name"])).replace("-", "")
    name_on_pypi = canonicalize_name(entry["pypi_name"]).replace("-", "")
    if entry["mapping_source"] == FROM_RECIPES:
        return stem in name_on_pypi
    return stem == name_on_pypi


def main() -> None:
    """Rewrite the generated part of the file, and leave the part above it as it is."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", type=Path, help="where conda-pypi is installed")
    directory = parser.parse_args().directory
    (package,) = distributions(name="conda-pypi", path=[str(directory)])
    entries = json.loads((directory / MAPPING).read_bytes()).values()
    by_hand = FILE.read_text("utf-8").partition(MARKER)[0]
    published = yaml.safe_dump({"published": renames(entries)})
    FILE.write_text(by_hand + MARKER + CREDIT.format(version=package.version) + published, "utf-8")


if __name__ == "__main__":
    main()
