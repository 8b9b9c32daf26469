"""lock -> a bill of materials, a pylock.toml or an image. All of it happens on the controller."""

import filecmp
import os
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...module_utils.common.errors import Problem, TfrigError, not_none
from ...module_utils.common.formatting import first_few
from ...module_utils.common.fs import digest_of, explained_os_errors, read_text, remove, sha256_of
from ...module_utils.common.lock import Lock
from ..base.run_cache import once
from ..config.export import FORMATS
from ..explain.companions import known_faults
from ..export import bill, pylock
from ..lockfile.directory import SUFFIX
from ..sources.licences import licences_of
from ..wheels.custom import check_unchanged
from .directories import with_projects
from .image import write_image
from .lock import read_lock_or_plan
from .pipeline import requested
from .results import HostResult, Locked, Machine, Requested, Stage
from .session import Session

NAMES = {"cyclonedx": "{}.cdx.json", "pylock": "pylock.{}.toml", "oci": "{}.oci.tar"}


class Exported(Stage):
    format: str
    path: str
    changed: bool
    #: Of the file, or for an image of its manifest. Empty under --check.
    digest: str = ""
    image: str = ""

    @property
    def status(self) -> str:
        return "ok" if self.digest else "planned"


def find_locks(session: Session) -> HostResult:
    settings = session.settings
    if not settings.export.format:
        raise TfrigError("bad-value", "No format is named.", f"Set tfrig_export to one of: {', '.join(FORMATS)}.")
    if settings.export.format == "oci" and not settings.export.base:
        fix = "Set tfrig_export_base to an image that Docker has, such as ubuntu:24.04, or to an archive of one."
        raise TfrigError("bad-value", "An image needs a base.", fix)
    session = replace(session, settings=replace(settings, update=False))
    host = requested(session)[0].each(Requested, partial(read_lock_or_plan, session), "refused")
    host = host.each(Locked, partial(with_projects, session), "refused")
    return host.each(Locked, partial(_note, session), "refused")


def _note(session: Session, _machine: Machine, env: Locked) -> Locked:
    check_unchanged(env.lock.wheel, session.request(env.name))
    (directory := _notes(session)).mkdir(exist_ok=True)
    (directory / Path(not_none(env.path)).name.removesuffix(SUFFIX)).touch()
    return replace(env, warnings=(*env.warnings, *known_faults(env.lock, session.catalog)))


def _notes(session: Session) -> Path:
    """It names the locks that go to one place."""
    return session.run_dir / f"{digest_of(repr(session.settings.export))}.export"


def export(session: Session, machine: Machine, env: Locked) -> Exported:
    """Of the hosts that share a lock, the first does the work."""
    kind, path = session.settings.export.format, _destination(session, env)
    if session.dry:
        return Exported(env, kind, str(path), True)

    def write() -> Exported:
        with session.failing_once(key, "export-failed"):
            return _write(session, machine, env, path)

    key = digest_of([str(path), kind, env.lock.to_data(), session.settings.export.base])
    return replace(once(session.run_dir, key, write), before=env)


def _destination(session: Session, env: Locked) -> Path:
    asked, stems = session.settings.export, sorted(os.listdir(_notes(session)))
    if asked.path and not asked.is_directory:
        if stems[1:]:
            message = f"{asked.path} is one file, and there are {len(stems)} locks: {first_few(stems, 3)}."
            raise TfrigError(
                "bad-value", message, "End tfrig_export_path with /, or choose with --limit or tfrig_only."
            )
        path = asked.path
    else:
        stem = Path(not_none(env.path)).name.removesuffix(SUFFIX) if stems[1:] else env.name
        name = NAMES[asked.format].format(stem.replace(".", "-") if asked.format == "pylock" else stem)
        path = (asked.path or Path.cwd()) / ("pylock.toml" if asked.format == "pylock" and not stems[1:] else name)
    if asked.format == "pylock":
        pylock.check_destination(path, read_text(path))
    return path


def _write(session: Session, machine: Machine, env: Locked, path: Path) -> Exported:
    kind, made, image, digest = session.settings.export.format, session.scratch / "export", "", ""
    with explained_os_errors("tfrig_export_path"):
        path.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(path.parent, os.W_OK):
            raise PermissionError(0, "Permission denied", str(path.parent))
    with explained_os_errors("TMPDIR"):
        if kind == "oci":
            image, digest, warnings = write_image(session, machine, env, made)
        else:
            text, warnings = _text(session, env, env.lock, path)
            made.write_text(text, "utf-8")
    digest = digest or f"sha256:{sha256_of(made)}"
    return Exported(None, kind, str(path), _deliver(made, path), digest, image, warnings=warnings)


def _text(session: Session, env: Locked, lock: Lock, path: Path) -> tuple[str, tuple[Problem, ...]]:
    request = session.request(env.name)
    if session.settings.export.format == "pylock":
        return pylock.pylock_text(lock, request, session.sources, path.parent)
    session.remote.say(f"reading the licences of {len(lock.files)} files")
    licences, warnings = licences_of(lock, request, session.sources)
    return bill.bill_of_materials(env.name, lock, licences), warnings


def _deliver(made: Path, path: Path) -> bool:
    """It appears whole. Gives whether it differs from what was there."""
    part = path.with_name(f".{path.name}.part")
    with explained_os_errors("tfrig_export_path"):
        try:
            if path.is_file() and filecmp.cmp(made, path, shallow=False):
                return False
            shutil.move(made, part)
            part.replace(path)
            return True
        finally:
            remove(part)
            remove(made)
