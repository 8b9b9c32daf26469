"""The files of a lock that come from conda-forge: Python, micromamba, and the components that are built there."""

from ...module_utils.common.components import PREFIXES
from ...module_utils.common.file_sources import file_source
from ...module_utils.common.lock import LockedFile
from ..catalog.loader import Catalog
from ..config.hardware import Hardware
from ..resolver.model import Plan
from ..sources.clients import Sources
from ..sources.conda import CondaWant, conda_files


def conda_packages(
    plan: Plan, kept: list[LockedFile], hardware: Hardware, catalog: Catalog, sources: Sources
) -> list[LockedFile]:
    """Return a plan's conda packages. Those in `kept` stay where they fit, and only the rest is asked for."""
    kept = [file for file in kept if file_source(file.source).is_conda_channel]
    # A prefix is solved with its dependencies. Any other package is only unpacked.
    prefixes = {"python": {"python": plan.stack.python}}
    singles = [("installer", "micromamba", installer_version("micromamba", kept, catalog))]
    for build in plan.builds:
        if build.source == "conda" and build.role in PREFIXES:
            prefixes.setdefault(build.role, {}).update(build.packages)
        elif build.source == "conda":
            singles += [(build.role, name, pin) for name, pin in build.packages.items()]
    files = []
    wants = []
    keeps_python = _has_all(kept, "python", prefixes["python"])
    for role, pins in prefixes.items():
        # Such a package, as mpi4py is, must be built both for this prefix and for the environment's Python.
        python_packages = [build.replaces for build in plan.builds if build.role == role and build.replaces]
        if _has_all(kept, role, pins) and (keeps_python or not python_packages):
            files += [file for file in kept if file.component == role]
            continue
        specs = tuple(f"{name} {version}.*" for name, version in pins.items())
        wants.append(CondaWant(role, specs, solve=True))
        for name in python_packages:
            wants.append(CondaWant(role, (*specs, f"python {plan.stack.python}.*", name), solve=True, only=name))
    for role, name, pin in singles:
        version = pin.split()[0]  # A build string may follow it.
        same = [file for file in kept if (file.component, file.name, file.version) == (role, name, version)]
        files += same
        if not same:
            wants.append(CondaWant(role, (f"{name} =={pin}",)))
    return files + conda_files(wants, hardware, sources)


def installer_version(name: str, kept: list[LockedFile], catalog: Catalog) -> str:
    """Return the version of uv or micromamba: that of an earlier lock, or else the catalog's."""
    locked = (file.version for file in kept if (file.component, file.name) == ("installer", name))
    return next(locked, catalog.platform.installers[name].version)


def _has_all(files: list[LockedFile], role: str, pins: dict[str, str]) -> bool:
    """Return whether a role's files have each of these packages, in a version of the pinned series."""
    versions = {file.name: file.version for file in files if file.component == role}
    return all(f"{versions.get(name)}.".startswith(f"{pin}.") for name, pin in pins.items())
