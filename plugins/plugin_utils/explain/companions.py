"""What the table of companions has to say about a lock."""

from ...module_utils.common.errors import Problem
from ...module_utils.common.lock import Lock
from ...module_utils.common.text import PerAdapter, Set, Setting, Text, Words, join, text
from ..base.packaging_compat import Requirement
from ..base.versions import shortened, violates
from ..catalog.companions import Run
from ..catalog.loader import Catalog
from ..resolver.companions import TENSORBOARD


def companion_fix(name: str, lock: Lock, catalog: Catalog) -> Text:
    """Return the fix for a companion whose check has failed."""
    locked = lock.packages[name]
    working = catalog.companions.working(name)
    series = shortened(lock.stack.tensorflow, 2)
    ways: list[Text] = []
    if working.get(series, locked) != locked:
        ways.append(f"ask for {name}=={working[series]}, which passes with TensorFlow {series}")
    others = [
        other for other, version in working.items() if other != series and shortened(version, 2) == shortened(locked, 2)
    ]
    if others:
        ways.append(f"take TensorFlow {others[-1]}, with which {working[others[-1]]} passes")
    if not ways:
        ways.append(text("give ", Setting("as_of"), " a date of your project's time"))
    ways.append(text(f"put {name} in ", Setting("skip_checks"), " if your code does not need what fails"))
    return text("Either ", join(", or ", ways), ".")


def known_faults(lock: Lock, catalog: Catalog) -> tuple[Problem, ...]:
    """Return a warning for each fault of a lock that the catalog has learnt of since the lock was made."""
    table = catalog.companions
    packages = lock.packages
    named = {Requirement(line).name for line in lock.request.get("packages", ())}
    present = [
        name for name in table.names if name in packages and (name in named or name not in table.tensorflows_own)
    ]
    faults = {}
    for bound, reason in _bounds_for(lock, present, catalog).items():
        if violates(packages, bound) and not _was_overruled(bound, lock):
            name = Requirement(bound).name
            faults[name] = f"{name} {packages[name]}, and the catalog holds {bound}: {reason}"
    for name in present:
        if name not in named or name in lock.runtime.checks:
            continue
        run = table.run(name, lock.stack.tensorflow)
        if run == Run():
            faults[name] = f"{name}, of which no version works with this TensorFlow"
        elif run and (fault := _unmet_need(name, run, lock)):
            faults.setdefault(name, fault)
    fix = text(Set("update", sorted(faults)), PerAdapter(" for one run", ""), ", and commit the lock.")
    return tuple(Problem("lock-known-fault", f"The lock has {fault}.", fix) for fault in faults.values())


def _bounds_for(lock: Lock, companions: list[str], catalog: Catalog) -> dict[str, str]:
    """Return the bounds that the catalog has for a lock with these companions, each with its reason."""
    table = catalog.companions
    release = lock.stack.tensorflow
    bounds = dict(table.bounds) if companions or TENSORBOARD in lock.packages else {}
    bounds |= table.bounds_of(TENSORBOARD, release, with_its_own=False)
    for name in companions:
        bounds |= table.bounds_of(name, release)
    if lock.request.get("wheel", "official") == "official":  # Other makers' wheels waive some rules.
        rules = [rule for rule in catalog.rules_for(release) if not rule.beside]
        bounds |= {bound: rule.reason for rule in rules for bound in rule.bounds}
    return bounds


def _was_overruled(bound: str, lock: Lock) -> bool:
    """Return whether a bound gave way to the user's packages when the lock was made.

    The lock's format records that only in a stored warning, which quotes the bound. A bound that gave way and one
    that the catalog did not have yet are alike in every other part of the lock.
    """
    return any(bound in Words().render(warning.message) for warning in lock.warnings)


def _unmet_need(name: str, run: Run, lock: Lock) -> str | None:
    """Return what a companion's run needs and the lock does not have."""
    if absent := [package for package in run.requires if package not in lock.packages]:
        return f"{name} without {' and '.join(absent)}, which it needs"
    if run.keras2 and "keras2" not in lock.runtime.checks:
        return f"{name} without Keras 2, which it needs"
    if run.full_wheel and lock.stack.package == "tensorflow-cpu":
        return f"{name} with tensorflow-cpu, on which its ops do not load"
    return None
