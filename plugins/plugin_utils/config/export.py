"""The settings of export.yml."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import values
from .environments import controller_path

KEYS = ("export", "export_path", "export_base")
FORMATS = ("cyclonedx", "pylock", "oci")
ALIASES = {"sbom": "cyclonedx", "cdx": "cyclonedx", "pylock.toml": "pylock", "image": "oci", "docker": "oci"}


@dataclass(frozen=True)
class ExportSettings:
    #: Empty where it is not set.
    format: str
    #: None for the current directory.
    path: Path | None
    is_directory: bool
    base: str


def parse_export(given: dict[str, Any]) -> ExportSettings:
    typed = values.text("tfrig_export_path", given.get("export_path", ""))
    path = controller_path("tfrig_export_path", typed) if typed else None
    return ExportSettings(
        format=values.choice("tfrig_export", given["export"], FORMATS, ALIASES) if "export" in given else "",
        path=path,
        is_directory=path is None or typed.endswith("/") or os.path.isdir(path),
        base=values.text("tfrig_export_base", given.get("export_base", "")),
    )
