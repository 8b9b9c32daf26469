"""A source package that is built in its environment: one host of a class builds it, and the others get its wheel."""

from dataclasses import replace
from pathlib import Path

from ...module_utils.common.data import dumps, loads
from ...module_utils.common.errors import TfrigError
from ...module_utils.common.fs import explained_os_errors, locked, read_text, write_atomically
from ...module_utils.common.lock import Lock, LockedFile
from ...module_utils.ops.install import BuildSource, InstallBuilt
from ...module_utils.store.entries import Entry
from .session import Session
from .transfer import chunks, upload


def install_built(session: Session, environment: str, lock: Lock, entry: Entry, programs: dict[str, str]) -> None:
    remote, sources = session.remote, session.sources
    record = sources.cache.directory.with_name("builds") / f"{entry.name}.json"
    once = session.failing_once(entry.name, "install-failed")
    with explained_os_errors("tfrig_cache_dir"), locked(record.with_suffix(".busy")), once:
        wheel: LockedFile | None = loads(read_text(record) or "null")
        is_here = remote.shares_cache
        if wheel is None or not sources.holds(wheel):
            remote.say(f"building {entry.main.name} {entry.main.version}")
            try:
                built = remote.call(BuildSource(environment, lock, entry.name, programs))
            except TfrigError as error:
                problem = error.problem
                raise TfrigError.of(replace(problem, fix=f"{problem.fix} It was built on {session.host}.")) from error
            wheel, is_here = built.wheel, True
            if not remote.shares_cache:
                _download(session, wheel, built.path)
            write_atomically(record, dumps(wheel))
    for chunk in chunks({} if is_here else {wheel: 0}):
        upload(session, chunk)
    remote.call(InstallBuilt(environment, lock, entry.name, wheel))


def _download(session: Session, wheel: LockedFile, path: str) -> None:
    copy = Path(session.scratch, wheel.sha256)
    session.remote.download(path, copy)
    with copy.open("rb") as stream:
        if not session.sources.cache.add(wheel, stream):
            raise TfrigError("hash-mismatch", f"{wheel.basename} was damaged on its way from the host.", "Run again.")
    copy.unlink()
