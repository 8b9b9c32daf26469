"""The collection's own files, and the packages that it needs on the controller."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.text import PerAdapter, text

COLLECTION = Path(__file__).resolve().parents[3]
#: The loader of libyaml is many times faster, but PyYAML can be built without it.
SAFE_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def load_yaml(content: str | bytes) -> Any:
    """Parse YAML into plain data, with the fastest safe loader."""
    return yaml.load(content, Loader=SAFE_LOADER)  # noqa: S506


def is_plain_yaml(content: str | bytes, deepest: int) -> bool:
    """Return whether YAML has no aliases and at most `deepest` levels.

    Either could make a small file take all of the memory, or of the stack.
    """
    depth = 0
    for event in yaml.parse(content, SAFE_LOADER):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if isinstance(event, yaml.AliasEvent) or depth > deepest:
            return False
    return True


def read_toml(content: str) -> dict[str, Any]:
    """Parse TOML with the standard library, or with `tomli` on Python 3.10."""
    if sys.version_info >= (3, 11):
        import tomllib  # noqa: PLC0415
    else:
        with importing("tomli"):
            import tomli as tomllib  # noqa: PLC0415

    return tomllib.loads(content)


@contextmanager
def importing(package: str) -> Iterator[None]:
    """Turn a failed import in the block into an error that says how to install `package`."""
    try:
        yield
    except ImportError as error:
        raise missing_package(package) from error


def missing_package(name: str) -> TfrigError:
    """Return the error for a package of requirements.txt that is not installed."""
    python = PerAdapter(playbook="The controller's Python", command="This machine's Python")
    fix = f"Run: {sys.executable} -m pip install -r '{COLLECTION / 'requirements.txt'}'"
    return TfrigError("controller-package-missing", text(python, f" lacks {name}."), fix)


def find_uv() -> str:
    """Return the path of uv: that of its Python package, or else the one on PATH."""
    try:
        import uv  # noqa: PLC0415

        return str(uv.find_uv_bin())
    except (ImportError, FileNotFoundError):
        program = shutil.which("uv")
    if not program:
        raise missing_package("uv")
    return program


def role_programs(*patterns: str) -> dict[str, str]:
    """Return the source of the matching files below roles/, by name. They run in an environment's own Python."""
    paths = [path for pattern in patterns for path in COLLECTION.glob(f"roles/{pattern}")]
    return {path.name: path.read_text("utf-8") for path in paths}
