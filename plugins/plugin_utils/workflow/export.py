"""lock -> a bill of materials, a pylock.toml or an image. All of it happens on the controller."""

import filecmp
import os
import shutil
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.formatting import first_few
from ...module_utils.common.fs import digest_of, explained_os_errors, read_text, remove, sha256_of
from ...module_utils.common.text import PerAdapter, Set, Setting, text
from ..base.run_cache import once
from ..config.records.commands import EXPORT_FORMATS
from ..config.request import Request
from ..explain.companions import known_faults
from ..export import bill, pylock
from ..lockfile.directory import SUFFIX
from ..sources.licences import licences_of
from ..wheels.custom import check_unchanged
from .directories import with_projects
from .host_result import HostResult, Machine
from .image import write_image
from .lock import read_lock_or_plan
from .pipeline import find_live, read_requests
from .results import Assembled, EnvironmentStatus, Locked, Observed, Stage
from .session import Session

#: The file name of each format, with a place for the environment's or the lock's name.
NAMES = {"cyclonedx": "{}.cdx.json", "pylock": "pylock.{}.toml", "oci": "{}.oci.tar"}
EXPORT_PATH = Setting("export_path")


class Exported(Stage):
    """An environment whose lock is, or would be, written in another format."""

    format: str
    path: str
    changed: bool
    #: The digest of the file, or for an image that of its manifest. It is empty in a dry run.
    digest: str = ""
    #: The name and tag of an image.
    image: str = ""

    @property
    def status(self) -> EnvironmentStatus:
        return "ok" if self.digest else "planned"


def export_locks(session: Session) -> HostResult[Locked | Exported]:
    """Export every lock of one host, or none if any environment lacks a current one."""
    host = find_locks(session)
    return host if host.problems else export_all(session, host)


def find_locks(session: Session) -> HostResult[Locked]:
    """Find each environment's current lock, and record it for the hosts that export to the same place."""
    settings = session.settings
    if not settings.export.format:
        fix = text("Give ", Setting("export"), f" one of: {', '.join(EXPORT_FORMATS)}.")
        raise TfrigError("bad-value", "No format is named.", fix)
    if settings.export.format == "oci" and not settings.export.base:
        fix = text(
            "Give ", Setting("export_base"), " an image that Docker has, such as ubuntu:24.04, or an archive of one."
        )
        raise TfrigError("bad-value", "An image needs a base.", fix)
    if settings.export.is_live:
        return _find_live(session)
    session = replace(session, settings=replace(settings, update=False))
    requested, __ = read_requests(session)
    # The goal of an export refuses an environment without a current lock, so none is only planned.
    host: HostResult[Locked] = requested.advance(session, read_lock_or_plan, "refused").expect(Locked)
    return host.advance(session, with_projects, "refused").advance(session, _register, "refused")


def export_all(session: Session, host: HostResult[Locked]) -> HostResult[Exported]:
    """Write each lock in the format that the settings name."""
    return host.advance(session, _export)


def _find_live(session: Session) -> HostResult[Locked]:
    """Find the lock of each live generation, whatever the settings ask for."""
    if session.settings.export.format != "cyclonedx" or not session.contacts_host:
        message = text(Setting("export_live"), " is only for cyclonedx, and must ask the host.")
        raise TfrigError("bad-value", message, text("Leave it out, or ", Set("export", "cyclonedx"), "."))

    def lock_of(session: Session, _machine: Machine, env: Assembled) -> Locked:
        if env.damage:
            raise TfrigError.of(env.damage)
        _note_in_registry(session, env.locked)
        return env.locked

    return find_live(session).advance(session, lock_of, "refused")


def _register(session: Session, _machine: Machine, env: Locked) -> Locked:
    check_unchanged(env.lock.wheel, session.request(env.name))
    _note_in_registry(session, env)
    warnings = (*env.warnings, *known_faults(env.lock, session.catalog))
    observed = env.find(Observed)
    live = observed.lock if observed and session.settings.export.format == "cyclonedx" else None
    if live and set(live.portable.files) - set(env.lock.files):
        message = (
            f"This bill describes the lock, and the host runs something else (TensorFlow {live.stack.tensorflow})."
        )
        warnings += (Problem("lock-differs", message, text("For what is live, ", Set("export_live", True), ".")),)
    return replace(env, warnings=warnings)


def _note_in_registry(session: Session, env: Locked) -> None:
    registry = _registry(session)
    registry.mkdir(exist_ok=True)
    (registry / _stem(session, env)).touch()


def _registry(session: Session) -> Path:
    """Return the directory that has an empty file for each lock which this run exports to one place."""
    return session.run_dir / f"{digest_of(repr(session.settings.export))}.export"


def _stem(session: Session, env: Locked) -> str:
    """Return what tells an export from the others of a run: its lock's name, or for what is live, its host's."""
    if session.settings.export.is_live:
        return f"{quote(session.host, safe='@+,=')}.{env.name}"
    return env.file.name.removesuffix(SUFFIX)


def _export(session: Session, machine: Machine, env: Locked) -> Exported:
    """Export one lock. Of the hosts that share it, the first does the work."""
    asked = session.settings.export
    path = _destination(session, env)
    if asked.format == "pylock":
        pylock.check_destination(path, read_text(path))
    if session.dry:
        return Exported(env, format=asked.format, path=str(path), changed=True)
    key = digest_of([str(path), asked.format, env.lock.to_data(), asked.base])

    def write() -> Exported:
        with session.failing_once(key, "export-failed"):
            return _write(session, machine, env, path)

    return replace(once(session.run_dir, key, write), before=env)


def _destination(session: Session, env: Locked) -> Path:
    """Return the file to write. Where several locks go to one directory, each file is named for its lock."""
    asked = session.settings.export
    stems = sorted(os.listdir(_registry(session)))
    has_several = len(stems) > 1
    if asked.path and not asked.is_directory:
        if has_several:
            message = f"{asked.path} is one file, and there are {len(stems)} locks: {first_few(stems, 3)}."
            fix = text(
                "End ", EXPORT_PATH, " with /, or choose with ", PerAdapter("--limit or ", ""), Setting("only"), "."
            )
            raise TfrigError("bad-value", message, fix)
        return asked.path
    directory = asked.path or Path.cwd()
    is_of_a_host = asked.is_live and session.has_inventory
    stem = _stem(session, env) if has_several or is_of_a_host else env.name
    if asked.format == "pylock":
        if not has_several:
            return directory / "pylock.toml"
        stem = stem.replace(".", "-")  # PEP 751 allows no dot there.
    return directory / NAMES[asked.format].format(stem)


def _write(session: Session, machine: Machine, env: Locked, path: Path) -> Exported:
    """Make the export aside, and move it to its place. The result has no earlier stage, since hosts share it."""
    kind = session.settings.export.format
    made = session.scratch / "export"
    image = ""
    digest = ""
    with explained_os_errors(EXPORT_PATH):
        path.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(path.parent, os.W_OK):
            raise PermissionError(0, "Permission denied", str(path.parent))
    with explained_os_errors("TMPDIR"):
        if kind == "oci":
            image, digest, warnings = write_image(session, machine, env, made)
        else:
            content, warnings = _content(session, env, path)
            made.write_text(content, "utf-8")
    digest = digest or f"sha256:{sha256_of(made)}"
    changed = _deliver(made, path)
    return Exported(None, format=kind, path=str(path), changed=changed, digest=digest, image=image, warnings=warnings)


def _content(session: Session, env: Locked, path: Path) -> tuple[str, tuple[Problem, ...]]:
    """Return the text of a pylock.toml or a bill of materials, and its warnings."""
    request = session.request(env.name) if env.name in session.settings.configured else Request()
    if session.settings.export.format == "pylock":
        return pylock.pylock_text(env.lock, request, session.sources, path.parent)
    session.remote.say(f"reading the licences of {len(env.lock.files)} files")
    licences, warnings = licences_of(env.lock, request, session.sources)
    return bill.bill_of_materials(env.name, env.lock, licences), warnings


def _deliver(made: Path, path: Path) -> bool:
    """Move a file so that it appears whole. Return whether it differs from what was there."""
    part = path.with_name(f".{path.name}.part")
    with explained_os_errors(EXPORT_PATH):
        try:
            if path.is_file() and filecmp.cmp(made, path, shallow=False):
                return False
            shutil.move(made, part)
            part.replace(path)
            return True
        finally:
            remove(part)
            remove(made)
