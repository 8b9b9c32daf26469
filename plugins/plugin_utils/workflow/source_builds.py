"""A source package that is built in its environment: one host of a class builds it, and the others get its wheel."""

from dataclasses import replace
from pathlib import Path

from ...module_utils.common.data import dumps, loads
from ...module_utils.common.errors import TfrigError
from ...module_utils.common.fs import explained_os_errors, locked, read_text, write_atomically
from ...module_utils.common.lock import Lock, LockedFile
from ...module_utils.common.text import Setting, text
from ...module_utils.ops.install import BuildSource, InstallBuilt
from ...module_utils.store.entries import Entry
from .session import Session
from .transfer import chunks, upload


def install_built(session: Session, environment: str, lock: Lock, entry: Entry, programs: dict[str, str]) -> None:
    """Install an entry that is built from source. This host builds its wheel, unless the controller's cache has it."""
    remote = session.remote
    sources = session.sources
    record = sources.cache.directory.with_name("builds") / f"{entry.name}.json"
    failing_once = session.failing_once(entry.name, "install-failed")
    with explained_os_errors(Setting("cache_dir")), locked(record.with_suffix(".busy")), failing_once:
        wheel: LockedFile | None = loads(read_text(record) or "null")
        is_on_host = remote.shares_cache
        if wheel is None or not sources.is_cached(wheel):
            remote.say(f"building {entry.main.name} {entry.main.version}")
            try:
                built = remote.call(BuildSource(environment, lock, entry.name, programs))
            except TfrigError as error:
                fix = text(error.problem.fix, f" It was built on {session.host}.")
                raise TfrigError.of(replace(error.problem, fix=fix)) from error
            wheel = built.wheel
            is_on_host = True
            if not remote.shares_cache:
                _download(session, wheel, built.path)
            write_atomically(record, dumps(wheel))
    if not is_on_host:
        for chunk in chunks({wheel: 0}):
            upload(session, chunk)
    remote.call(InstallBuilt(environment, lock, entry.name, wheel))


def _download(session: Session, wheel: LockedFile, path: str) -> None:
    """Copy a wheel from the host into the controller's cache."""
    copy = Path(session.scratch, wheel.sha256)
    session.remote.download(path, copy)
    with copy.open("rb") as stream:
        if not session.sources.cache.add(wheel, stream):
            raise TfrigError("hash-mismatch", f"{wheel.basename} was damaged on its way from the host.", "Run again.")
    copy.unlink()
