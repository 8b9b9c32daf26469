"""The collection's own files, and the packages that it needs on the controller."""

import sys
from pathlib import Path
from typing import Any

import yaml

from ...module_utils.common.errors import TfrigError

COLLECTION = Path(__file__).resolve().parents[3]


def load_yaml(text: str | bytes) -> Any:
    return yaml.load(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))  # noqa: S506


def role_programs(*patterns: str) -> dict[str, str]:
    """The source of files below roles/, by name. They run in an environment's own Python."""
    return {path.name: path.read_text("utf-8") for each in patterns for path in COLLECTION.glob(f"roles/{each}")}


def missing_package(name: str) -> TfrigError:
    fix = f"Run: {sys.executable} -m pip install -r '{COLLECTION / 'requirements.txt'}'"
    return TfrigError("controller-package-missing", f"The controller's Python lacks {name}.", fix)
