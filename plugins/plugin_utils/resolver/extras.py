"""What the setting `with` adds to a plan, apart from the libraries around CUDA and the compilers."""

from dataclasses import dataclass, field

from ...module_utils.common.components import BY_NAME, EXTRAS, MPI_LIBRARIES
from ..base.versions import agree, shortened, within
from ..catalog.loader import Build, Catalog
from ..catalog.rules import Rule
from ..config.request import Request
from .model import BUILT_IN, RefusedError, cause

#: The first mpi4py whose wheels work with both MPICH and Open MPI.
MPI4PY = "mpi4py>=4.1"


@dataclass
class Extras:
    """What the extras of one request add to its plan."""

    builds: list[Build] = field(default_factory=list)
    components: dict[str, str] = field(default_factory=dict)
    requirements: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    checks: list[str] = field(default_factory=list)


def choose_extras(
    release: str, python: str, rules: tuple[Rule, ...], request: Request, catalog: Catalog, kept: dict[str, str]
) -> Extras:
    """Return what the wanted extras add. `kept` has the versions of an earlier lock."""
    wanted = request.wanted
    extras = Extras(variables={name: value for rule in rules for name, value in rule.variables.items()})
    if "keras2" in wanted:
        for package in filter(None, (rule.keras2 for rule in rules)):
            extras.checks.append("keras2")
            extras.requirements.append(f"{package}=={shortened(release, 2)}.*")
            extras.variables["TF_USE_LEGACY_KERAS"] = "1"
    if "mkl_dnn" in wanted:
        extras.components["mkl_dnn"] = BUILT_IN
        extras.checks.append("mkl_dnn")
    if "mpi" in wanted:
        mpi = _mpi(release, python, request, catalog, kept)
        extras.builds.append(mpi)
        extras.components.update({"mpi": mpi.version, mpi.component: mpi.version})
        if not mpi.replaces:
            extras.requirements.append(MPI4PY)
        extras.checks.append("mpi")
    for record in (BY_NAME[name] for name in EXTRAS if name in wanted):
        extras.requirements.extend(record.requirements)
        if record.check:
            extras.checks.append(record.check)
    return extras


def _mpi(release: str, python: str, request: Request, catalog: Catalog, kept: dict[str, str]) -> Build:
    """Return the MPI of the earlier lock, or else the newest version of the first library that has one."""
    libraries = MPI_LIBRARIES if request.mpi == "auto" else (request.mpi,)
    builds = [build for name in libraries for build in reversed(catalog.builds[name]) if within(python, build.pythons)]
    if not builds:
        raise RefusedError(cause("mpi-unavailable", tensorflow=release, component=request.mpi, python=python))
    pin = request.versions.get("mpi")
    matching = [build for build in builds if not pin or agree(pin, build.version)]
    if not matching:
        others = [f"{build.component} {build.version}" for build in builds]
        raise RefusedError(cause("pin-unavailable", tensorflow=release, component="mpi", pin=pin, others=others))
    as_before = (build for build in matching if "mpi" in kept and build.version == kept.get(build.component))
    return next(as_before, matching[0])
