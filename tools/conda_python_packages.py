"""Writes catalog/conda_python_packages.txt: the well-known Python packages that have one name in conda and on PyPI.

It takes three files that others publish. The first two are files/v0/CHANNEL/compressed_mapping.json of
prefix.dev's parselmouth, and the third is top-pypi-packages.json.

.venv/bin/python -m tools.conda_python_packages CONDA_FORGE BIOCONDA DOWNLOADS
"""

from __future__ import annotations

import argparse
import json
import textwrap
from pathlib import Path

from packaging.utils import canonicalize_name

from plugins.plugin_utils.project.conda_names import WELL_KNOWN

HEADER = """\
`python -m tools.conda_python_packages` writes this file. Each name is that of a package of conda-forge or Bioconda that
holds the Python distribution of the same name, by prefix.dev's parselmouth (BSD licence). It is also among PyPI's
15,000 most downloaded, by top-pypi-packages, so that it is no stranger's package of that name.

"""
#: The Python distributions that each conda package holds, by its name.
Mapping = dict[str, list[str] | None]


def well_known(conda_forge: Mapping, bioconda: Mapping, popular: set[str]) -> list[str]:
    """Return the popular names whose conda package holds that distribution. conda-forge's meaning of a name wins."""
    held = {str(canonicalize_name(name)): inside or [] for name, inside in (bioconda | conda_forge).items()}
    return sorted(name for name, inside in held.items() if name in inside and name in popular)


def main() -> None:
    """Write the file."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs=3)
    conda_forge, bioconda, downloads = (json.loads(path.read_bytes()) for path in parser.parse_args().files)
    names = well_known(conda_forge, bioconda, {canonicalize_name(row["project"]) for row in downloads["rows"]})
    WELL_KNOWN.write_text(HEADER + textwrap.fill(" ".join(names), 120, break_on_hyphens=False) + "\n", "utf-8")


if __name__ == "__main__":
    main()
