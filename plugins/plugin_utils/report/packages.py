"""What apt would do, for --check --diff."""

from ...module_utils.common.driver import Simulation


def package_diff(simulation: Simulation) -> dict[str, str]:
    gone = [f"- {name} {simulation.before[name]}" for name in sorted(simulation.remove)]
    come = [
        f"~ {name} {old} -> {version}" if (old := simulation.before[name]) else f"+ {name} {version}"
        for name, version in sorted(simulation.install.items())
    ]
    return {"prepared": "\n".join(["apt would change these packages:", *gone, *come, ""])}
