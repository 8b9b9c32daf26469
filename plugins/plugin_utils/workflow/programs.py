"""tfrig's own part of a generation. It is in the generation's id, so that a fix of it reaches every environment."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path

from ...module_utils.common.fs import digest_of
from ..base.collection import COLLECTION, role_programs
from ..catalog.loader import shipped_catalog

#: The host's modules that write the launcher and lay a generation out.
ASSEMBLING = (
    "assemble",
    "compilers",
    "conda_layout",
    "driver_names",
    "embedding",
    "gpu_layout",
    "kernel",
    "launcher",
    "link_tree",
    "overlaps",
    "own_projects",
    "pip_support",
    "python_code",
)


@cache
def generation_programs() -> dict[str, str]:
    """Return by name the files that a generation gets, and what else its assembly depends on."""
    return role_programs("activate/files/*.py") | {
        "overlaps.json": json.dumps(shipped_catalog().overlaps),
        "assembly": digest_of([path.read_text("utf-8") for path in _assembling_sources()]),
    }


def sources_of_programs() -> list[Path]:
    """Return the files from which `generation_programs` is made."""
    return [*COLLECTION.glob("roles/activate/files/*.py"), COLLECTION / "catalog/overlaps.yml", *_assembling_sources()]


def _assembling_sources() -> list[Path]:
    return [COLLECTION / f"plugins/module_utils/generation/{name}.py" for name in ASSEMBLING]
