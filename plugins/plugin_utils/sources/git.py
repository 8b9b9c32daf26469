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
from ...module_utils.common.formatting import last_lines
from ...module_utils.common.fs import explained_os_errors, read_text, sha256_of, write_atomically
from ...module_utils.common.lock import LockedFile
from ...module_utils.store.manifest import walk
from ..base.collection import read_toml
from ..base.packaging_compat import canonicalize_name, parse_wheel_filename
from ..config.requirements import GitLine, without_login
from ..project.pip_file import expanded
from .clients import Sources
from .pypi import metadata_only_wheel
from .sdist import SourceNeeds, needs_of

BUILD_SYSTEM = '\n[build-system]\nrequires = {}\nbuild-backend = "setuptools.build_meta:__legacy__"\n'


@dataclass(frozen=True)
class GitPackage:
    file: LockedFile
    #: A wheel of it, from which the resolver learns what it needs.
    wheel: Path
    line: GitLine


def git_package(line: GitLine, kept: list[LockedFile], python: str, sources: Sources) -> GitPackage:
    """The commit of an earlier lock stays, wherever the branch has gone since."""
    old = next((file for file in kept if file.origin == line.origin), None)
    project, commit = _checked_out(line, commit_of(old) if old else line.revision or "HEAD", sources)
    archive = project.with_name(f"{project.name}.zip")
    files = _contents(project)
    _pack(files, "project", archive)
    wheel = _for_the_resolver(line, project, needs_of(archive), python, sources)
    name, version = parse_wheel_filename(wheel.name)[:2]
    stem = f"{name.replace('-', '_')}-{version}"
    _pack(files, stem, archive)
    size, digest = archive.stat().st_size, sha256_of(archive)
    file = LockedFile(name, str(version), "tf_wheel", "git", f"{commit}/{stem}.zip", size, digest, line.origin)
    _add_to_cache(file, archive, sources)
    return GitPackage(file, wheel, line)


def cache_commit(file: LockedFile, lines: tuple[GitLine, ...], sources: Sources) -> None:
    """For a controller that has the lock and not the file. The user's own line has the password, if one is needed."""
    line = next((line for line in lines if line.origin == file.origin), None)
    if line is None:
        message = f"The lock wants {file.name} from {file.origin}, which your packages do not name."
        raise TfrigError("lock-damaged", message, "Renew it with tfrig_update: true.")
    project, __ = _checked_out(line, commit_of(file), sources)
    archive = project.with_name(f"{project.name}.zip")
    _pack(_contents(project), file.basename.removesuffix(".zip"), archive)
    _add_to_cache(file, archive, sources)


def commit_of(file: LockedFile) -> str:
    return file.file.partition("/")[0]


def _checked_out(line: GitLine, revision: str, sources: Sources) -> tuple[Path, str]:
    """The project's directory, and its commit."""
    if not shutil.which("git"):
        raise TfrigError("controller-package-missing", f"The controller lacks git, for {line.origin}.", "Install git.")
    clone = Path(tempfile.mkdtemp(dir=sources.scratch), "clone")
    clone.mkdir()

    def git(*arguments: str) -> subprocess.CompletedProcess[str]:
        # The URL may hold a password, so it is no argument. Files must come out the same on every controller.
        settings = {"remote.origin.url": expanded(line.url), "core.autocrlf": "false", "core.hooksPath": os.devnull}
        variables = {"GIT_TERMINAL_PROMPT": "0", "GIT_CONFIG_COUNT": str(len(settings))}
        for number, (key, value) in enumerate(settings.items()):
            variables.update({f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value})
        return sources.run(["git", "-C", str(clone), *arguments], variables=variables)

    def require(result: subprocess.CompletedProcess[str]) -> None:
        if result.returncode:
            message = f"git cannot fetch {line.origin}: {last_lines(result.stderr, 2)}"
            raise TfrigError("git-failed", message, "Check its URL, and that git on the controller can reach it.")

    require(git("init", "--quiet"))
    require(git("fetch", "--quiet", "--tags", "origin", "+refs/heads/*:refs/remotes/origin/*", "+HEAD:refs/default"))
    for name in ["refs/default"] if revision == "HEAD" else [f"origin/{revision}", revision]:
        if commit := git("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}").stdout.strip():
            break
    else:  # A pull request's head, or a commit that no branch holds.
        if git("fetch", "--quiet", "origin", revision).returncode:
            fix = "Correct the revision. If it was locked and has been deleted since, run with tfrig_update: true."
            raise TfrigError("git-failed", f"{line.url} has no branch, tag or commit {revision}.", fix)
        commit = git("rev-parse", "FETCH_HEAD^{commit}").stdout.strip()
    require(git("checkout", "--quiet", "--detach", commit))
    if (clone / ".gitmodules").exists():
        require(
            git("config", "remote.origin.url", without_login(expanded(line.url)))
        )  # Relative submodules start from it.
        require(sources.run(["git", "-C", str(clone), "submodule", "update", "--quiet", "--init", "--recursive"]))
    project = clone / line.subdirectory
    if not any((project / name).is_file() for name in ("pyproject.toml", "setup.py")):
        fix = "If the package is in a directory of the repository, add #subdirectory=DIRECTORY to its URL."
        raise TfrigError("git-failed", f"{line.origin} has neither a pyproject.toml nor a setup.py.", fix)
    return project, commit


def _contents(project: Path) -> dict[str, tuple[bytes, bool]]:
    """Path -> its bytes, and whether it is a program. A link counts only if it leads to a file of the repository."""
    clone = next(directory for directory in (project, *project.parents) if (directory / ".git").is_dir()).resolve()
    paths = {name: Path(entry.path).resolve() for name, entry in walk(project) if ".git" not in name.split("/")}
    return {
        name: (path.read_bytes(), bool(path.stat().st_mode & stat.S_IXUSR))
        for name, path in paths.items()
        if path.is_file() and clone in path.parents and ".git" not in path.relative_to(clone).parts
    }


def _pack(files: dict[str, tuple[bytes, bool]], top: str, archive: Path) -> None:
    """With no times and no compression, so that every controller makes the same bytes."""
    with zipfile.ZipFile(archive, "w") as package:
        for name, (content, is_program) in sorted(files.items()):
            member = zipfile.ZipInfo(f"{top}/{name}")
            member.create_system, member.external_attr = 3, (stat.S_IFREG | (0o755 if is_program else 0o644)) << 16
            package.writestr(member, content)


def _for_the_resolver(line: GitLine, project: Path, needs: SourceNeeds, python: str, sources: Sources) -> Path:
    """A wheel that tells its dependencies. The controller compiles nothing, so with C it holds only those."""
    directory, settings = Path(tempfile.mkdtemp(dir=sources.scratch)), project / "pyproject.toml"
    if needs.undeclared and "build-system" not in read_toml(read_text(settings)):
        table = BUILD_SYSTEM.format(json.dumps(["setuptools", "wheel", *needs.undeclared]))
        write_atomically(settings, read_text(settings) + table)
    # Only the setuptools of a recent Python writes the dependencies into an sdist.
    kind, python = ("--sdist", sys.executable) if needs.has_c else ("--wheel", sources.python_like(python))
    arguments = [kind, f"--out-dir={directory}", str(project)]
    result = sources.uv(arguments, "build --no-sources", {"CC": "false", "CXX": "false"}, python)
    if result.returncode:
        fix = "Choose another commit or tfrig_python, or install it with pip into a venv made with tfrig-venv."
        raise TfrigError("git-failed", f"{line.origin} does not build: {last_lines(result.stderr, 8)}", fix)
    for built in directory.glob("*.whl"):  # It must pass for a wheel of any Python.
        return built.rename(directory / "{}-{}-py3-none-any.whl".format(*built.name.split("-")[:2]))
    with tarfile.open(next(directory.glob("*.tar.gz"))) as archive:
        name = next(name for name in archive.getnames() if name.partition("/")[2] == "PKG-INFO")
        facts = BytesHeaderParser().parsebytes(not_none(archive.extractfile(name)).read())
    requirements = facts.get_all("Requires-Dist", [])
    return metadata_only_wheel(directory, canonicalize_name(facts["Name"]), facts["Version"], requirements)


def _add_to_cache(file: LockedFile, archive: Path, sources: Sources) -> None:
    with explained_os_errors("tfrig_cache_dir"), archive.open("rb") as stream:
        if not sources.cache.add(file, stream):
            message = f"Commit {commit_of(file)} of {file.origin} does not give the file that was locked."
            raise TfrigError("hash-mismatch", message, f"If the lock was edited, run with tfrig_update: [{file.name}].")
