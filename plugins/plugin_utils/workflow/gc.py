"""gc and uninstall, from the controller's side: consent, and what is said of the result."""

from __future__ import annotations

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.text import first_few, human_size
from .drift import not_installed
from .probe import Planner

LEFT_SHOWN = 5


def clean(planner: Planner) -> bool:
    """True where something was, or would be, removed."""
    run, settings = planner.run, planner.settings
    probed = planner.probe("history", with_environments=False)
    if run.shared and not (settings.force or run.dry):
        raise TfrigError(
            "shared-root",
            f"Other nodes may share {run.root}, and this one cannot see their jobs.",
            "Make sure that none uses what would go (--check lists it), and then set tfrig_force: true.",
        )
    if run.goal == "gc":
        answer = planner.remote.call("collect", run.root, keep=settings.keep, keep_cache=settings.keep_cache)
    else:
        for name in (name for name in settings.only if name not in probed["installed"]):
            run.notes.append(not_installed(run.root, name, probed["installed"]).problem.message)
        answer = planner.remote.call("uninstall", run.root, names=settings.only, force=settings.force)
    run.cleaned = answer
    removed = [*answer["generations"], *([f"{answer['entries']} store entries"] if answer["entries"] else [])]
    changed = bool(removed or answer["freed"])
    if changed:
        verb = "would free" if run.dry else "freed"
        run.notes.append(f"{verb} {human_size(answer['freed'])}: {', '.join(removed) or 'downloads and leftovers'}.")
    else:
        run.notes.append(f"{run.root} holds nothing to remove.")
    run.notes += [f"Kept: {reason}." for reason in answer["spared"]]
    if left := answer["left"]:
        run.notes.append(f"Left, with files that tfrig did not install: {first_few(left, LEFT_SHOWN)}.")
    return changed
