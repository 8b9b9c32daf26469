"""Tells a file's format by its name."""

import configparser
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import yaml

from ...module_utils.common.formatting import truncate
from ..catalog.loader import Catalog
from . import lock_files, manifests
from .conda_file import read_environment
from .model import Project, refused
from .pip_file import PipReader

NAMES = re.compile(r"(?i).*(\.(txt|in|ya?ml|toml|cfg|lock)|pipfile)")


FAULTS_OF_A_FILE = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RecursionError,
    yaml.YAMLError,
    configparser.Error,
)


def read_file(path: Path, project: Project, catalog: Catalog) -> None:
    readers: dict[str, tuple[str, Callable[[Path, Project], None]]] = {
        r"\.ya?ml": ("conda's environment.yml", partial(read_environment, catalog=catalog)),
        r"pipfile": ("a Pipfile", manifests.read_pipfile),
        r"pipfile\.lock": ("a Pipfile.lock", lock_files.read_pipfile_lock),
        r"uv\.lock": ("uv's lock", lock_files.read_uv_lock),
        r"poetry\.lock": ("Poetry's lock", lock_files.read_poetry_lock),
        r"pylock(\.[^.]+)?\.toml": ("a pylock.toml", lock_files.read_pylock),
        r"\.toml": ("a pyproject.toml", manifests.read_pyproject),
        r"\.cfg": ("a setup.cfg", manifests.read_setup_cfg),
    }
    if path.suffix == ".py":
        raise refused(f"{path} is a program.", "Put its directory in tfrig_packages, which installs the project too.")
    found = [reader for ending, reader in readers.items() if re.search(f"{ending}$", path.name.lower())]
    if not found:
        PipReader(project).read(path)
        return
    title, read = found[0]
    with _explained(path, title):
        read(path, project)


def read_directory(directory: Path, project: Project, extras: Collection[str]) -> None:
    """Add the sources that a project's own pyproject.toml gives its dependencies, if it has that file."""
    path = directory / "pyproject.toml"
    if path.is_file():
        with _explained(path, "a pyproject.toml"):
            manifests.read_sources_of(path, project, extras)


@contextmanager
def _explained(path: Path, title: str) -> Iterator[None]:
    try:
        yield
    except FAULTS_OF_A_FILE as error:
        message = f"{path} cannot be read as {title}: {_fault(error)}."
        raise refused(message, "Correct it, or name another file.") from error


def _fault(error: Exception) -> str:
    """The libraries quote the line, which may hold a password."""
    if isinstance(error, KeyError):
        return f"it lacks {error}"
    if isinstance(error, RecursionError):
        return "it is nested too deep"
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"line {error.problem_mark.line + 1} is not YAML ({error.problem})"
    if isinstance(error, AttributeError | IndexError):
        return "one of its parts has another shape"
    return truncate(str(error).partition("\n")[0].rstrip("."))
