"""What pip has put into a project's venv. It comes before the generation on Python's path, so it can hide the lock.

A package that does, or that was built for another Python, is moved to `set-aside` in the venv. Nothing is deleted.
"""

from __future__ import annotations

import contextlib
import csv
import itertools
import os
import re
from dataclasses import dataclass
from pathlib import Path

from ..common.fs import read_text, remove, write_atomically
from ..store.manifest import walk
from .python_code import STRAY, code_of, is_module, top_level_name

SITE = "lib/python3/site-packages"
SHADOWING = "set-aside/shadowing"
OTHER_PYTHON = "set-aside/other-python"
METADATA_ENDINGS = (".dist-info", ".egg-info", ".egg-link")


@dataclass(frozen=True)
class Installed:
    """A distribution, or a module that was put into the venv by hand."""

    name: str
    #: Its name and version for a message, as in `six 1.16.0`.
    title: str
    #: Its metadata, or the module itself.
    path: Path
    #: The paths of its files, from the top of the venv.
    files: tuple[str, ...]

    def fits(self, python: str) -> bool:
        """Return whether it can run on a Python series, by the names of its compiled modules and by its metadata."""
        minor = int(python.split(".")[1])
        built_for = {int(found) for name in self.files for found in re.findall(r"\.cpython-3(\d+)\w*-.*\.so$", name)}
        tags = re.findall(r"^Tag: cp3(\d+)-(\w+)", read_text(self.path / "WHEEL"), re.MULTILINE)
        built_for |= {int(number) for number, abi in tags if abi.startswith("cp")}
        oldest = [min(int(number) for number, __ in tags)] if tags else []
        metadata = read_text(self.path / "METADATA") or read_text(self.path / "PKG-INFO")
        oldest += map(int, re.findall(r"^Requires-Python:.*[>~]=\s*3\.(\d+)", metadata, re.MULTILINE))
        return (not built_for or minor in built_for) and minor >= max(oldest, default=0)


def shadows(venv: Path, generation: Path) -> list[Installed]:
    """Return what in the venv takes the place of a package of the generation, by its name or by a module's."""
    own = installed_in(venv)
    locked = next(generation.glob("lib/python*/site-packages"), None)
    if not (own and locked):
        return []
    entries = os.listdir(locked)
    names = {_name_of(entry) for entry in entries if entry.endswith(".dist-info")}
    modules = {top_level_name(entry) for entry in entries if _is_importable(locked / entry)}
    return [each for each in own if each.name in names or modules & _modules_of(each, venv)]


def set_aside_shadows(venv: Path, generation: Path) -> list[str]:
    """Move away each package of the venv that hides one of the generation's, and return their titles."""
    found = shadows(venv, generation)
    for each in found:
        _set_aside(each, venv, SHADOWING)
    return [each.title for each in found]


def fit_to_python(venv: Path, python: str) -> tuple[list[str], list[str]]:
    """Set aside what cannot run on this Python, and bring back what can again. Return the titles of both."""
    unfit = [each for each in installed_in(venv) if not each.fits(python)]
    for each in unfit:
        _set_aside(each, venv, OTHER_PYTHON)
    present = {each.name for each in installed_in(venv)}
    restored = []
    for directory in sorted((venv / OTHER_PYTHON).glob("*")):
        package = next(iter(installed_in(directory)), None)
        if package and package.fits(python) and package.name not in present:
            _move([name for name, __ in walk(directory)], directory, venv)
            present.add(package.name)
            restored.append(package.title)
    return [each.title for each in unfit], restored


def installed_in(venv: Path) -> list[Installed]:
    """Return the distributions of a venv, and then the modules that belong to none of them."""
    entries = sorted((venv / SITE).iterdir()) if (venv / SITE).is_dir() else []
    found = [_distribution(entry, venv) for entry in entries if entry.suffix in METADATA_ENDINGS]
    owned = {name.split("/")[3] for each in found for name in each.files if name.startswith(f"{SITE}/")}
    for entry in entries:
        if entry.name not in owned and _is_importable(entry):
            found.append(Installed(name=entry.name, title=entry.name, path=entry, files=_files_at(entry, venv)))
    return found


def _is_importable(entry: Path) -> bool:
    """Return whether an entry of site-packages is a module or a regular package."""
    return is_module(entry.name) or (entry / "__init__.py").exists()


def _distribution(info: Path, venv: Path) -> Installed:
    """Return the distribution that a .dist-info, .egg-info or .egg-link describes."""
    listed = [row[0] for row in csv.reader(read_text(info / "RECORD").splitlines()) if row]
    listed += [f"{info.name}/{name}" for name in read_text(info / "installed-files.txt").splitlines()]
    paths = (os.path.normpath(f"{SITE}/{name}") for name in listed)
    files = {path for path in paths if not path.startswith("..")}
    files.update(_files_at(info, venv))
    title = " ".join(info.stem.split("-")[:2])
    return Installed(name=_name_of(info.name), title=title, path=info, files=tuple(sorted(files)))


def _name_of(metadata: str) -> str:
    """Return a distribution's normalized name, from the name of its metadata."""
    stem = metadata.rpartition(".")[0]
    name = stem if metadata.endswith(".egg-link") else stem.partition("-")[0]
    return re.sub(r"[-_.]+", "-", name).lower()


def _files_at(path: Path, venv: Path) -> tuple[str, ...]:
    """Return the files at or below `path`, from the top of the venv."""
    top = str(path.relative_to(venv))
    if path.is_dir() and not path.is_symlink():
        return tuple(f"{top}/{name}" for name, __ in walk(path))
    return (top,)


def _modules_of(package: Installed, venv: Path) -> set[str]:
    """Return a package's top-level modules and packages. A namespace's stub hides nothing, and is left out."""
    found = set()
    for file in package.files:
        name = file[len(SITE) + 1 :] if file.startswith(f"{SITE}/") else ""
        is_top = re.fullmatch(r"[^/]+|[^/]+/__init__\.py", name) and is_module(name) and (venv / file).is_file()
        if is_top and not STRAY.fullmatch(top_level_name(name)) and not _is_namespace_stub(venv / file):
            found.add(top_level_name(name))
    return found


def _is_namespace_stub(path: Path) -> bool:
    return bool(re.search(r"extend_path|declare_namespace", read_text(path))) and not code_of(path)


def _set_aside(package: Installed, venv: Path, place: str) -> None:
    """Move a package's files into a new directory below `place`."""
    stem = package.title.replace(" ", "-")
    names = itertools.chain([stem], (f"{stem}.{number}" for number in itertools.count(2)))
    target = next(venv / place / name for name in names if not (venv / place / name).exists())
    if package.path.suffix == ".egg-link":  # What `setup.py develop` has installed is a line of this file.
        source = read_text(package.path).partition("\n")[0]
        listing = venv / SITE / "easy-install.pth"
        write_atomically(listing, "".join(f"{line}\n" for line in read_text(listing).splitlines() if line != source))
    _move(list(package.files), venv, target)


def _metadata_last(name: str) -> tuple[bool, bool]:
    """Return a key that sorts a package's metadata after its code, and the list of its files last of all."""
    return "-info/" in name, name.endswith(("/RECORD", "/installed-files.txt"))


def _move(files: list[str], source: Path, target: Path) -> None:
    """Move files to another tree, and remove the directories that they leave empty.

    The metadata goes last, so that a run which is killed meanwhile leaves the rest to the next.
    """
    emptied: set[Path] = set()
    for name in sorted(files, key=_metadata_last):
        if (source / name).is_file() or (source / name).is_symlink():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            os.replace(source / name, target / name)
            emptied.update((source / name).parents)
    for directory in sorted(emptied, reverse=True):
        is_needed = directory == source / SITE and (source / "pyvenv.cfg").exists()
        if (source in directory.parents or directory == source) and not is_needed:
            with contextlib.suppress(OSError):
                if os.listdir(directory) == ["__pycache__"]:
                    remove(directory / "__pycache__")
                directory.rmdir()
