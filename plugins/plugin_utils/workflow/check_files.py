"""Gives the user's commands their files on a host: the project's own directory, or a copy of what they may need."""

from __future__ import annotations

import os
import re
import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...module_utils.common.checks import UserCommands
from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import human_size
from ...module_utils.common.fs import digest_of, explained_os_errors
from ...module_utils.common.text import Setting, text
from ..base.run_cache import once
from ..base.stamps import files_below
from ..codebase.files import own_files
from .session import TEMPORARY_DIRECTORY, Session
from .user_files import UserFiles

#: A larger file is data. It is sent only if a command names it, or if it is one of the models.
LARGEST_FILE = 50_000_000
LARGEST_COPY = 2_000_000_000
#: This matches the paths that may hold the secrets of a user, or of other hosts.
PRIVATE = re.compile(r"(?i)(^|/)(\.|(group|host)_vars/|[^/]*vault|id_(rsa|ecdsa|ed25519))|\.(pem|key)$")
#: This matches what may be a relative path in a command.
WORD = re.compile(r"""(?<=")[^"]+(?=")|(?<=')[^']+(?=')|[^\s"'=:;&|<>()]+""")


def commands_on_host(session: Session, files: UserFiles) -> UserCommands | None:
    """Return the user's commands with their place. Another machine, or another user, gets a copy for this task."""
    if not files.commands:
        return None
    base = _base_of(session)
    if session.remote.shares_cache:
        return UserCommands(files.commands, files.seconds, str(base))
    key = digest_of([str(base), files.commands, list(map(str, files.models.values()))])

    def pack() -> str:
        path = session.run_dir / f"checks-{key[:12]}.tar"
        _write_archive(path, base, _files_to_send(session, base, files))
        return str(path)

    archive = Path(once(session.run_dir, key, pack))
    return UserCommands(files.commands, files.seconds, session.remote.upload(archive))


def _base_of(session: Session) -> Path:
    """Return the directory from which a command's paths start: the project's, or else the inventory's."""
    if session.settings.project:
        return session.settings.project.directory
    sources = [Path(source).resolve() for source in session.inventory_sources if os.path.exists(source)]
    return next((source if source.is_dir() else source.parent for source in sources), Path.cwd())


def _files_to_send(session: Session, base: Path, files: UserFiles) -> set[Path]:
    """Return the project's files, if there is a project, and the files below `base` that the user has named."""
    inventories = [Path(source).resolve() for source in session.inventory_sources]
    inventories += [path.parent for path in inventories if path.is_file()]
    inventories = [path for path in inventories if not base.is_relative_to(path)]

    def is_public(path: Path) -> bool:
        is_of_an_inventory = any(path.is_relative_to(inventory) for inventory in inventories)
        return not (is_of_an_inventory or PRIVATE.search(str(path.relative_to(base))))

    found = set()
    if session.settings.project:
        paths = (base / name for name in own_files(base))
        found = {path for path in paths if path.is_file() and path.stat().st_size <= LARGEST_FILE and is_public(path)}
    for path in (*_named_in(files.commands.values(), base), *files.models.values()):
        if path.is_file():
            found.add(path)
        elif path != base and path.is_relative_to(base):
            found.update(filter(is_public, map(Path, files_below(str(path)))))
    return {path for path in found if path.is_relative_to(base) and path.resolve().is_relative_to(base)}


def _named_in(commands: Iterable[list[str]], base: Path) -> Iterator[Path]:
    """Yield each file or directory that a word of a command leads to from `base`."""
    for command in commands:
        for word in (*command, *WORD.findall(" ".join(command))):
            if not os.path.isabs(word) and os.path.exists(base / word):
                yield Path(os.path.normpath(base / word))


def _write_archive(path: Path, base: Path, files: set[Path]) -> None:
    size = sum(file.stat().st_size for file in files)
    if size > LARGEST_COPY:
        message = f"Your checks would send {human_size(size)} of {base} to each host."
        fix = text(
            f"The limit is {human_size(LARGEST_COPY)}. Have git ignore the data, and keep it on the hosts, where ",
            Setting("checks"),
            " can name it by an absolute path.",
        )
        raise TfrigError("bad-value", message, fix)
    with explained_os_errors(TEMPORARY_DIRECTORY), tarfile.open(path, "w", dereference=True) as archive:
        for file in sorted(files):
            archive.add(file, str(file.relative_to(base)))
