"""Chooses the reader of a dependency file by the file's name."""

import configparser
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml

from ...module_utils.common.formatting import truncate
from . import lock_files, manifests, pipenv_files
from .conda_file import read_environment
from .model import Project, bad_file
from .pip_file import PipReader

#: This matches the names that dependency files have.
NAMES = re.compile(r"(?i).*(\.(txt|in|ya?ml|toml|cfg|lock)|pipfile)")
#: The readers take a file's structure on trust, so a file of another shape raises one of these.
FAULTS_OF_A_FILE = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RecursionError,
    yaml.YAMLError,
    configparser.Error,
)
#: Each key matches the end of a file's name, and has the title and the reader of its format. The first match wins.
READERS: dict[str, tuple[str, Callable[[Path, Project], None]]] = {
    r"\.ya?ml": ("conda's environment.yml", read_environment),
    r"pipfile": ("a Pipfile", pipenv_files.read_pipfile),
    r"pipfile\.lock": ("a Pipfile.lock", pipenv_files.read_pipfile_lock),
    r"uv\.lock": ("uv's lock", lock_files.read_uv_lock),
    r"poetry\.lock": ("Poetry's lock", lock_files.read_poetry_lock),
    r"pylock(\.[^.]+)?\.toml": ("a pylock.toml", lock_files.read_pylock),
    r"\.toml": ("a pyproject.toml", manifests.read_pyproject),
    r"\.cfg": ("a setup.cfg", manifests.read_setup_cfg),
    r"\.py": ("a setup.py", manifests.read_setup_py),
}


def read_file(path: Path, project: Project) -> None:
    """Add a dependency file to the project. A name that belongs to no other format is that of a file of pip's."""
    for ending, (title, read) in READERS.items():
        if re.search(f"{ending}$", path.name.lower()):
            with _explained(path, title):
                read(path, project)
            return
    PipReader(project).read(path)


def read_directory(directory: Path, project: Project, extras: Collection[str]) -> None:
    """Add the sources that a project's own pyproject.toml gives its dependencies, if it has that file."""
    path = directory / "pyproject.toml"
    if path.is_file():
        with _explained(path, "a pyproject.toml"):
            manifests.read_sources_of(path, project, extras)


@contextmanager
def _explained(path: Path, title: str) -> Iterator[None]:
    """Turn a reader's exception into an error that names the file and its format."""
    try:
        yield
    except FAULTS_OF_A_FILE as error:
        message = f"{path} cannot be read as {title}: {_fault(error)}."
        raise bad_file(message, "Correct it, or name another file.") from error


def _fault(error: Exception) -> str:
    """Say what is wrong with a file, without the line that a library quotes, which may hold a password."""
    if isinstance(error, KeyError):
        return f"it lacks {error}"
    if isinstance(error, RecursionError):
        return "it is nested too deep"
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"line {error.problem_mark.line + 1} is not YAML ({error.problem})"
    if isinstance(error, AttributeError | IndexError):
        return "one of its parts has another shape"
    return truncate(str(error).partition("\n")[0].rstrip("."))
