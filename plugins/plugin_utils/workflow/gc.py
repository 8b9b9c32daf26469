"""gc and uninstall, from the controller's side: consent, and what is said of the result."""

from dataclasses import replace
from functools import partial

from ...module_utils.common.errors import TfrigError, not_none
from ...module_utils.common.formatting import first_few, human_size
from ...module_utils.ops.gc import CollectGarbage, Uninstall
from ...module_utils.ops.status import Probe, Status
from ..config.settings import Settings
from .probe import not_installed, probe_host
from .results import HostResult
from .session import Session

LEFT_SHOWN = 5


def clean(session: Session) -> HostResult:
    host, status = probe_host(session, Probe())
    return host.then(partial(_clean, session, status))


def collection(settings: Settings) -> CollectGarbage:
    """With a project, or with environments that are named, gc leaves all others of ROOT alone."""
    names = tuple(settings.envs) if settings.only or settings.project else ()
    return CollectGarbage(settings.keep, settings.keep_cache, settings.keep_modules, settings.shared_root, names)


def _clean(session: Session, status: Status, host: HostResult) -> HostResult:
    settings, notes = session.settings, []
    if not_none(host.machine).shared and not (settings.force or session.dry):
        message = f"Other nodes may share {status.root}, and this one cannot see their jobs."
        fix = "Make sure that none uses what would go (--check lists it), and then set tfrig_force: true."
        raise TfrigError("shared-root", message, fix)
    if session.goal == "gc":
        cleaned = session.remote.call(collection(settings))
    else:
        absent = [name for name in settings.only if status.names.get(name, name) not in status.installed]
        notes += [not_installed(status, name).problem.message for name in absent]
        cleaned = session.remote.call(Uninstall(settings.only, settings.force))
    if cleaned.changed:
        removed = ", ".join([*cleaned.generations, *([f"{cleaned.entries} store entries"] if cleaned.entries else [])])
        verb = "would free" if session.dry else "freed"
        notes.append(f"{verb} {human_size(cleaned.freed)}: {removed or 'downloads and leftovers'}.")
    else:
        notes.append(f"{status.root} holds nothing to remove.")
    notes += [f"These modules go too: {', '.join(cleaned.modules)}."] * bool(cleaned.modules and session.goal == "gc")
    notes += [f"Kept: {reason}." for reason in cleaned.spared]
    if any("named by the module" in reason for reason in cleaned.spared):
        notes.append("Once no job needs those, set tfrig_keep_modules: false, or list the versions that stay.")
    if cleaned.left:
        notes.append(f"Left, with files that tfrig did not install: {first_few(cleaned.left, LEFT_SHOWN)}.")
    return replace(host, cleaned=cleaned, notes=tuple(notes))
