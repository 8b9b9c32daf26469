"""Locks a package from git by its commit. The controller packs that commit, so hosts need no git and no access."""

from __future__ import annotations

import json
import os
import shutil
import stat
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from dataclasses import dataclass
from email.parser import BytesHeaderParser
from pathlib import Path

from ...module_utils.common.errors import TfrigError, not_none
from ...module_utils.common.file_sources import GIT
from ...module_utils.common.formatting import last_lines
from ...module_utils.common.fs import explained_os_errors, read_text, sha256_of, write_atomically
from ...module_utils.common.lock import LockedFile
from ...module_utils.common.text import CONTROLLER, Set, Setting, text
from ...module_utils.net.cache import CACHE_DIR
from ...module_utils.store.manifest import walk
from ..base.collection import read_toml
from ..base.packaging_compat import canonicalize_name, parse_wheel_filename
from ..config.requirements import GitLine, without_login
from ..project.pip_file import expanded
from .clients import Sources
from .resolution import metadata_only_wheel
from .sdist import SourceNeeds, needs_of

BUILD_SYSTEM = '\n[build-system]\nrequires = {}\nbuild-backend = "setuptools.build_meta:__legacy__"\n'
#: The `create_system` of a zip member whose permissions count.
UNIX = 3
#: The bytes of each file of a project and whether it is a program, by its path.
ProjectFiles = dict[str, tuple[bytes, bool]]


@dataclass(frozen=True)
class GitPackage:
    """A package from git, with the archive of its commit."""

    file: LockedFile
    #: A wheel of the package, from which the resolver learns what it needs.
    wheel: Path


def git_package(line: GitLine, kept: list[LockedFile], python: str, sources: Sources) -> GitPackage:
    """Pack the commit that a line names into the cache. That of an earlier lock stays, wherever its branch has gone."""
    old = next((file for file in kept if file.origin == line.origin), None)
    revision = commit_of(old) if old else line.revision or "HEAD"
    project, commit = _check_out(line, revision, sources)
    archive = project.with_name(f"{project.name}.zip")
    files = _contents(project)
    # The archive's top directory has the package's name and version, which only a build tells.
    _pack(files, "project", archive)
    wheel = _wheel_for_resolver(line, project, needs_of(archive), python, sources)
    name, version = parse_wheel_filename(wheel.name)[:2]
    stem = f"{name.replace('-', '_')}-{version}"
    _pack(files, stem, archive)
    file = LockedFile(
        name=name,
        version=str(version),
        component="tf_wheel",
        source=GIT.name,
        file=f"{commit}/{stem}.zip",
        size=archive.stat().st_size,
        sha256=sha256_of(archive),
        origin=line.origin,
    )
    _add_to_cache(file, archive, sources)
    return GitPackage(file, wheel)


def cache_commit(file: LockedFile, lines: tuple[GitLine, ...], sources: Sources) -> None:
    """Pack a locked commit into the cache again. The user's own line has the password, if one is needed."""
    line = next((line for line in lines if line.origin == file.origin), None)
    if line is None:
        message = f"The lock wants {file.name} from {file.origin}, which your packages do not name."
        raise TfrigError("lock-damaged", message, text(Set("update", True), " to renew the lock."))
    project, __ = _check_out(line, commit_of(file), sources)
    archive = project.with_name(f"{project.name}.zip")
    _pack(_contents(project), file.basename.removesuffix(".zip"), archive)
    _add_to_cache(file, archive, sources)


def commit_of(file: LockedFile) -> str:
    """Return the commit of a file that was locked from git."""
    return file.file.partition("/")[0]


class _Clone:
    """A fresh clone, in the scratch directory, of the repository that a line names."""

    def __init__(self, line: GitLine, sources: Sources) -> None:
        self._line = line
        self._sources = sources
        self.directory = Path(tempfile.mkdtemp(dir=sources.scratch), "clone")
        self.directory.mkdir()

    def check_out(self, revision: str) -> str:
        """Fetch the repository, check out a revision with its submodules, and return the commit."""
        self._require(self._git("init", "--quiet"))
        refspecs = ["+refs/heads/*:refs/remotes/origin/*", "+HEAD:refs/default"]
        self._require(self._git("fetch", "--quiet", "--tags", "origin", *refspecs))
        commit = self._commit_of(revision)
        self._require(self._git("checkout", "--quiet", "--detach", commit))
        if (self.directory / ".gitmodules").exists():
            # The URLs of relative submodules start from this one.
            self._require(self._git("config", "remote.origin.url", without_login(expanded(self._line.url))))
            update = ["git", "-C", str(self.directory), "submodule", "update", "--quiet", "--init", "--recursive"]
            self._require(self._sources.run(update))
        return commit

    def _commit_of(self, revision: str) -> str:
        names = ["refs/default"] if revision == "HEAD" else [f"origin/{revision}", revision]
        for name in names:
            if commit := self._git("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}").stdout.strip():
                return commit
        # It may be a pull request's head, or a commit that no branch holds.
        if self._git("fetch", "--quiet", "origin", revision).returncode:
            fix = text("Correct the revision. If it was locked and has been deleted since, ", Set("update", True), ".")
            raise TfrigError("git-failed", f"{self._line.url} has no branch, tag or commit {revision}.", fix)
        return self._git("rev-parse", "FETCH_HEAD^{commit}").stdout.strip()

    def _git(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        # The URL may hold a password, so it is no argument. Files must come out the same on every controller.
        settings = {
            "remote.origin.url": expanded(self._line.url),
            "core.autocrlf": "false",
            "core.hooksPath": os.devnull,
        }
        variables = {"GIT_TERMINAL_PROMPT": "0", "GIT_CONFIG_COUNT": str(len(settings))}
        for number, (key, value) in enumerate(settings.items()):
            variables[f"GIT_CONFIG_KEY_{number}"] = key
            variables[f"GIT_CONFIG_VALUE_{number}"] = value
        return self._sources.run(["git", "-C", str(self.directory), *arguments], variables=variables)

    def _require(self, result: subprocess.CompletedProcess[str]) -> None:
        if result.returncode:
            message = f"git cannot fetch {self._line.origin}: {last_lines(result.stderr, 2)}"
            raise TfrigError(
                "git-failed", message, text("Check its URL, and that git on ", CONTROLLER, " can reach it.")
            )


def _check_out(line: GitLine, revision: str, sources: Sources) -> tuple[Path, str]:
    """Check out a revision, and return the project's directory and the commit."""
    if not shutil.which("git"):
        message = text("There is no git on ", CONTROLLER, f", and {line.origin} needs it.")
        raise TfrigError("controller-package-missing", message, "Install git.")
    clone = _Clone(line, sources)
    commit = clone.check_out(revision)
    project = clone.directory / line.subdirectory
    if not any((project / name).is_file() for name in ("pyproject.toml", "setup.py")):
        fix = "If the package is in a directory of the repository, add #subdirectory=DIRECTORY to its URL."
        raise TfrigError("git-failed", f"{line.origin} has neither a pyproject.toml nor a setup.py.", fix)
    return project, commit


def _contents(project: Path) -> ProjectFiles:
    """Return the files of a project. A link counts only if it leads to a file of the repository."""
    clone = next(directory for directory in (project, *project.parents) if (directory / ".git").is_dir()).resolve()
    paths = {name: Path(entry.path).resolve() for name, entry in walk(project) if ".git" not in name.split("/")}
    return {
        name: (path.read_bytes(), bool(path.stat().st_mode & stat.S_IXUSR))
        for name, path in paths.items()
        if path.is_file() and clone in path.parents and ".git" not in path.relative_to(clone).parts
    }


def _pack(files: ProjectFiles, top: str, archive: Path) -> None:
    """Write a zip archive with no times and no compression, so that every controller makes the same bytes."""
    with zipfile.ZipFile(archive, "w") as package:
        for name, (content, is_program) in sorted(files.items()):
            member = zipfile.ZipInfo(f"{top}/{name}")
            member.create_system = UNIX
            member.external_attr = (stat.S_IFREG | (0o755 if is_program else 0o644)) << 16
            package.writestr(member, content)


def _wheel_for_resolver(line: GitLine, project: Path, needs: SourceNeeds, python: str, sources: Sources) -> Path:
    """Return a wheel that tells the project's dependencies.

    The controller compiles nothing, so the wheel of a project with C code holds only its metadata.
    """
    directory = Path(tempfile.mkdtemp(dir=sources.scratch))
    settings = project / "pyproject.toml"
    if needs.undeclared and "build-system" not in read_toml(read_text(settings)):
        table = BUILD_SYSTEM.format(json.dumps(["setuptools", "wheel", *needs.undeclared]))
        write_atomically(settings, read_text(settings) + table)
    if needs.has_c:
        kind = "--sdist"
        interpreter = sys.executable  # Only the setuptools of a recent Python writes the dependencies into an sdist.
    else:
        kind = "--wheel"
        interpreter = sources.python_like(python)
    arguments = [kind, f"--out-dir={directory}", str(project)]
    result = sources.uv(arguments, "build --no-sources", {"CC": "false", "CXX": "false"}, interpreter)
    if result.returncode:
        fix = text(
            "Choose another commit, change ",
            Setting("python"),
            ", or install it with pip into a venv made with tfrig-venv.",
        )
        raise TfrigError("git-failed", f"{line.origin} does not build: {last_lines(result.stderr, 8)}", fix)
    if built := next(directory.glob("*.whl"), None):
        name, version = built.name.split("-")[:2]
        return built.rename(directory / f"{name}-{version}-py3-none-any.whl")  # It must pass for any Python's.
    with tarfile.open(next(directory.glob("*.tar.gz"))) as archive:
        name = next(name for name in archive.getnames() if name.partition("/")[2] == "PKG-INFO")
        facts = BytesHeaderParser().parsebytes(not_none(archive.extractfile(name)).read())
    requirements = facts.get_all("Requires-Dist", [])
    return metadata_only_wheel(directory, canonicalize_name(facts["Name"]), facts["Version"], requirements)


def _add_to_cache(file: LockedFile, archive: Path, sources: Sources) -> None:
    with explained_os_errors(CACHE_DIR), archive.open("rb") as stream:
        if not sources.cache.add(file, stream):
            message = f"Commit {commit_of(file)} of {file.origin} does not give the file that was locked."
            raise TfrigError(
                "hash-mismatch", message, text("If the lock was edited, ", Set("update", [file.name]), ".")
            )
