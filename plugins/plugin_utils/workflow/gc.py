"""gc and uninstall, from the controller's side: consent, and what is said of the result."""

from dataclasses import replace

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import first_few, human_size
from ...module_utils.common.text import Set, Text, text
from ...module_utils.ops.cleaner import Cleaned
from ...module_utils.ops.gc import CollectGarbage, Uninstall
from ...module_utils.ops.status import Probe
from ..config.settings import Settings
from .host_result import HostResult, Machine
from .probe import not_installed, probe_host
from .results import Named
from .session import DRY_RUN, Session

LEFT_SHOWN = 5


def collect_garbage(session: Session) -> HostResult[Named]:
    """Remove old generations, and the entries and downloads that no other one uses."""

    def collect(host: HostResult[Named]) -> HostResult[Named]:
        _check_consent(session, host.probed)
        cleaned = session.remote.call(gc_operation(session.settings))
        notes: list[Text] = [_what_went(host, cleaned)]
        if cleaned.modules:
            notes.append(f"These modules go too: {', '.join(cleaned.modules)}.")
        return replace(host, cleaned=cleaned, notes=(*notes, *_what_stayed(cleaned)))

    host, __ = probe_host(session, Probe())
    return host.then(collect)


def uninstall(session: Session) -> HostResult[Named]:
    """Remove the environments that the setting `only` names, or else all that tfrig has installed."""
    settings = session.settings
    host, status = probe_host(session, Probe())

    def remove(host: HostResult[Named]) -> HostResult[Named]:
        _check_consent(session, host.probed)
        absent = [name for name in settings.only if status.names.get(name, name) not in status.installed]
        notes = [not_installed(status, name).problem.message for name in absent]
        cleaned = session.remote.call(Uninstall(settings.only, settings.force))
        return replace(host, cleaned=cleaned, notes=(*notes, _what_went(host, cleaned), *_what_stayed(cleaned)))

    return host.then(remove)


def gc_operation(settings: Settings) -> CollectGarbage:
    """Return the gc that the settings ask for. It spares all environments but a project's, or those named."""
    return CollectGarbage(
        keep=settings.keep,
        keep_cache=settings.keep_cache is not False,
        keep_modules=settings.keep_modules,
        is_shared=settings.shared_root,
        names=tuple(settings.envs) if settings.only or settings.project else (),
    )


def _check_consent(session: Session, machine: Machine) -> None:
    if machine.shared and not (session.settings.force or session.dry):
        message = f"Other nodes may share {machine.root}, and this one cannot see their jobs."
        fix = text(
            "Make sure that none uses what would go (", DRY_RUN, " lists it), and then ", Set("force", True), "."
        )
        raise TfrigError("shared-root", message, fix)


def _what_went(host: HostResult[Named], cleaned: Cleaned) -> str:
    if not cleaned.changed:
        return f"{host.probed.root} holds nothing to remove."
    removed = list(cleaned.generations)
    if cleaned.entries:
        removed.append(f"{cleaned.entries} store entries")
    verb = "Would free" if host.dry else "Freed"
    return f"{verb} {human_size(cleaned.freed)}: {', '.join(removed) or 'downloads and leftovers'}."


def _what_stayed(cleaned: Cleaned) -> list[Text]:
    notes: list[Text] = [f"Kept: {spared.description}." for spared in cleaned.spared]
    if any(spared.for_module for spared in cleaned.spared):
        notes.append(text("Once no job needs those, ", Set("keep_modules", False), ", or list the versions that stay."))
    if cleaned.left:
        notes.append(f"Left, with files that tfrig did not install: {first_few(cleaned.left, LEFT_SHOWN)}.")
    return notes
