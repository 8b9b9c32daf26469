"""What `tfrig_with` and `tfrig_wheel: optimized` add to a plan, apart from the libraries around CUDA."""

from dataclasses import dataclass, field

from ..base.versions import agree, parsed, shortened, within
from ..catalog.loader import Build, Catalog, Rule, Tuning
from ..catalog.wheel import Wheel
from ..config.hardware import Hardware
from ..config.request import MPI_LIBRARIES, Request
from .model import BUILT_IN, Cause, RefusedError, cause

JUPYTER = ("jupyterlab", "ipykernel")
#: The first whose wheels work with both libraries.
MPI4PY = "mpi4py>=4.1"


@dataclass
class Extras:
    builds: list[Build] = field(default_factory=list)
    components: dict[str, str] = field(default_factory=dict)
    requirements: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    checks: list[str] = field(default_factory=list)


def choose_extras(
    release: str, python: str, rules: tuple[Rule, ...], request: Request, catalog: Catalog, kept: dict[str, str]
) -> Extras:
    extras = Extras(variables={name: value for rule in rules for name, value in rule.variables.items()})
    if "keras2" in request.wanted:
        for package in filter(None, (rule.keras2 for rule in rules)):
            extras.checks.append("keras2")
            extras.requirements.append(f"{package}=={shortened(release, 2)}.*")
            extras.variables["TF_USE_LEGACY_KERAS"] = "1"
    if "mkl_dnn" in request.wanted:
        extras.components["mkl_dnn"] = BUILT_IN
        extras.checks.append("mkl_dnn")
    if "mpi" in request.wanted:
        mpi = _mpi(release, python, request, catalog, kept)
        extras.builds.append(mpi)
        extras.components.update({"mpi": mpi.version, mpi.component: mpi.version})
        extras.requirements += [] if mpi.replaces else [MPI4PY]
        extras.checks.append("mpi")
    if "jupyter" in request.wanted:
        extras.requirements += JUPYTER
        extras.checks.append("jupyter")
    return extras


def _mpi(release: str, python: str, request: Request, catalog: Catalog, kept: dict[str, str]) -> Build:
    """The library and version of the earlier lock, else the newest of the first library that there is."""
    libraries = MPI_LIBRARIES if request.mpi == "auto" else (request.mpi,)
    builds = [each for name in libraries for each in reversed(catalog.builds[name]) if within(python, each.pythons)]
    pin = request.versions.get("mpi")
    if matching := [build for build in builds if not pin or agree(pin, build.version)]:
        return min(matching, key=lambda build: "mpi" not in kept or build.version != kept.get(build.component))
    if builds:
        others = [f"{build.component} {build.version}" for build in builds]
        raise RefusedError(cause("pin-unavailable", tensorflow=release, component="mpi", pin=pin, others=others))
    raise RefusedError(cause("mpi-unavailable", tensorflow=release, component=request.mpi, python=python))


@dataclass(frozen=True)
class Tuned:
    variables: dict[str, str] = field(default_factory=dict)
    mkl_dnn: bool = False
    reasons: tuple[str, ...] = ()


def tunings(release: str, hardware: Hardware, catalog: Catalog) -> list[Tuning]:
    return [x for x in catalog.tunings if within(release, x.releases) and set(x.cpu_flags) <= set(hardware.cpu_flags)]


def tune(wheel: Wheel, request: Request, hardware: Hardware, catalog: Catalog) -> Tuned:
    """A wheel that the user has named gets only what its own package asks for."""
    if request.wheel == "official" or wheel.accelerator != "cpu":
        return Tuned()
    rules = [
        rule
        for rule in tunings(wheel.release, hardware, catalog)
        if (wheel.package in rule.packages if rule.packages else request.wheel == "optimized")
        and rule.wheel in (None, wheel.package)
    ]
    variables = {name: value for rule in rules for name, value in rule.variables.items()}
    if names := [name for rule in rules for name in rule.at_start]:
        variables["TFRIG_AT_START"] = " ".join(names)  # For roles/activate/files/cores.py.
    return Tuned(variables, any(rule.mkl_dnn or rule.wheel for rule in rules), tuple(rule.reason for rule in rules))


def faster_but_older(wheel: Wheel, request: Request, hardware: Hardware, catalog: Catalog) -> list[Cause]:
    """Return a note on the wheel that `optimized` has passed over, since only an older patch of this series has it."""
    if request.wheel != "optimized" or wheel.accelerator != "cpu" or not wheel.is_official:
        return []
    series = [x for x in catalog.releases if agree(x, shortened(wheel.release, 2)) and within(x, request.releases)]
    for rule in (rule for rule in tunings(wheel.release, hardware, catalog) if rule.wheel):
        newest = next((x for x in series if (x, hardware.arch, rule.wheel) in catalog.wheels), None)
        if newest and parsed(newest) < parsed(wheel.release):
            return [cause("faster-wheel-older", tensorflow=wheel.release, older=newest, gain=rule.faster)]
    return []
