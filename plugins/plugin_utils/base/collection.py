"""The collection's own files, and the packages that it needs on the controller."""

import importlib
import shutil
import sys
from pathlib import Path
from typing import Any

import yaml

from ...module_utils.common.errors import TfrigError

COLLECTION = Path(__file__).resolve().parents[3]


def load_yaml(text: str | bytes) -> Any:
    return yaml.load(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))  # noqa: S506


def is_plain_yaml(content: str | bytes, deepest: int) -> bool:
    """Aliases or depth could make a small file take all of the memory, or of the stack."""
    depth = 0
    for event in yaml.parse(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent) or depth > deepest:
            return False
    return True


def read_toml(text: str) -> dict[str, Any]:
    return dict(needed("tomllib" if sys.version_info >= (3, 11) else "tomli", "tomli").loads(text))


def needed(module: str, package: str) -> Any:
    """A library that only some features need."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise missing_package(package) from error


def find_uv() -> str:
    try:
        return str(needed("uv", "uv").find_uv_bin())
    except (TfrigError, FileNotFoundError):
        if program := shutil.which("uv"):
            return program
        raise missing_package("uv") from None


def role_programs(*patterns: str) -> dict[str, str]:
    """The source of files below roles/, by name. They run in an environment's own Python."""
    return {path.name: path.read_text("utf-8") for each in patterns for path in COLLECTION.glob(f"roles/{each}")}


def missing_package(name: str) -> TfrigError:
    fix = f"Run: {sys.executable} -m pip install -r '{COLLECTION / 'requirements.txt'}'"
    return TfrigError("controller-package-missing", f"The controller's Python lacks {name}.", fix)
