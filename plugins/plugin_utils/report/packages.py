"""What Ansible's --diff shows: the packages of two locks, and what apt would change."""

from ...module_utils.common.driver import Simulation
from ...module_utils.common.lock import Lock
from ..lockfile.text import versions_in


def lock_diff(name: str, before: Lock | None, after: Lock) -> dict[str, str]:
    """Return the diff of an environment's two locks, with one line for each package."""
    return {"before_header": name, "before": _listing(before), "after_header": name, "after": _listing(after)}


def package_diff(simulation: Simulation) -> dict[str, str]:
    """Return a diff that lists the packages that apt would remove, upgrade and add."""
    lines = ["apt would change these packages:"]
    lines += [f"- {name} {simulation.before[name]}" for name in sorted(simulation.remove)]
    for name, version in sorted(simulation.install.items()):
        installed = simulation.before[name]
        lines.append(f"~ {name} {installed} -> {version}" if installed else f"+ {name} {version}")
    return {"prepared": "\n".join(lines) + "\n"}


def _listing(lock: Lock | None) -> str:
    if lock is None:
        return ""
    return "".join(f"{package} {version}\n" for package, version in versions_in(lock).items())
