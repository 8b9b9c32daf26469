"""What the table of companions has to say about a lock."""

from ...module_utils.common.errors import Problem
from ...module_utils.common.lock import Lock
from ..base.packaging_compat import Requirement
from ..base.versions import shortened, violates
from ..catalog.companions import Run
from ..catalog.loader import Catalog


def companion_fix(name: str, lock: Lock, catalog: Catalog) -> str:
    """For one whose check has failed."""
    own, working = lock.packages[name], catalog.companions.working(name)
    series, fixes = shortened(lock.stack.tensorflow, 2), []
    if working.get(series, own) != own:
        fixes.append(f"ask for {name}=={working[series]}, which passes with TensorFlow {series}")
    if others := [x for x, version in working.items() if x != series and shortened(version, 2) == shortened(own, 2)]:
        fixes.append(f"take TensorFlow {others[-1]}, with which {working[others[-1]]} passes")
    fixes = fixes or ["set tfrig_as_of to a date of your project's time"]
    return f"Either {', or '.join(fixes)}, or put {name} in tfrig_skip_checks if your code does not need what fails."


def known_faults(lock: Lock, catalog: Catalog) -> tuple[Problem, ...]:
    """What the catalog has learnt since the lock was made. The lock's own warnings name what the user has overruled."""
    release, table, packages = lock.stack.tensorflow, catalog.companions, lock.packages
    named = {Requirement(line).name for line in lock.request.get("packages", ())}
    present = [x for x in table.names if x in packages and (x in named or x not in table.tensorflows_own)]
    bounds = table.bounds if present or "tensorboard" in packages else {}
    bounds = bounds | table.bounds_of("tensorboard", release, with_its_own=False)
    for name in present:
        bounds |= table.bounds_of(name, release)
    if "wheel" not in lock.request or lock.request["wheel"] == "official":  # Other makers' wheels waive some rules.
        bounds |= {x: rule.reason for rule in catalog.rules_for(release) if not rule.beside for x in rule.bounds}
    told = " ".join(warning.message for warning in lock.warnings)
    faults = {
        (name := Requirement(bound).name): f"{name} {packages[name]}, and the catalog holds {bound}: {reason}"
        for bound, reason in bounds.items()
        if violates(packages, bound) and bound not in told
    }
    for name in (name for name in present if name in named and name not in lock.runtime.checks):
        run = table.run(name, release)
        if run == Run():
            faults[name] = f"{name}, of which no version works with this TensorFlow"
        elif run and (absent := [x for x in run.requires if x not in packages]):
            faults.setdefault(name, f"{name} without {' and '.join(absent)}, which it needs")
        elif run and run.keras2 and "keras2" not in lock.runtime.checks:
            faults.setdefault(name, f"{name} without Keras 2, which it needs")
        elif run and run.full_wheel and lock.stack.package == "tensorflow-cpu":
            faults.setdefault(name, f"{name} with tensorflow-cpu, on which its ops do not load")
    fix = f"Run once with tfrig_update: [{', '.join(sorted(faults))}], and commit the lock."
    return tuple(Problem("lock-known-fault", f"The lock has {fault}.", fix) for fault in faults.values())
