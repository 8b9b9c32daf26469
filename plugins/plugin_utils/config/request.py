"""What the user asks of one environment."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.fs import digest_of
from ...module_utils.common.lock import LIBRARIES, RequestData
from ..base.packaging_compat import InvalidSpecifier, Requirement, SpecifierSet
from ..base.versions import is_version, within
from ..catalog.loader import Build, Catalog
from ..catalog.wheel import INTEL_PACKAGE, PYPI_MAKERS, ROCM_PACKAGE, Wheel
from ..project.model import Index, IndexPin
from . import values
from .build_options import BuildOptions, parse_build_options
from .packages import parse_packages
from .requirements import GitLine, OwnLine, holds, without_login

EXTRAS = ("tensorrt", "nccl", "mkl_dnn", "mpi", "nvcc", "keras2", "jupyter", "compiler", "horovod")
PINS = ("cuda", "cudnn", "nccl", "ptxas", "tensorrt", "mpi", "rocm")
WHEELS = ("optimized", "official", "build")
MPI_LIBRARIES = ("mpich", "openmpi")
#: The settings of an environment, as `tfrig_envs` names them. At the top level they start with `tfrig_`.
KEYS = (
    *("tensorflow", "accelerator", "python", "with", "versions", "wheel", "wheel_sha256", "build"),
    *("packages", "requirements", "allow_unsupported_gpu", "gfx_override", "mpi", "files", "as_of"),
    "package_indexes",
)
ARCHES = ("x86_64", "aarch64")


@dataclass(frozen=True)
class Request:
    #: `latest`, a series (`2.15`), a release (`2.15.0`) or a range.
    tensorflow: str = "latest"
    accelerator: str = "auto"
    python: str = "auto"
    extras: tuple[str, ...] = ()
    versions: dict[str, str] = field(default_factory=dict)
    #: `optimized`, `official`, `build`, a name of the catalog, or a path or URL, which may hold a password.
    wheel: str = field(default="optimized", repr=False)
    wheel_sha256: str = ""
    build: BuildOptions = field(default_factory=BuildOptions)
    packages: tuple[str, ...] = ()
    allow_unsupported_gpu: bool = False
    gfx_override: bool = False
    mpi: str = "auto"
    git: tuple[GitLine, ...] = ()
    #: Component -> a file on the controller that holds it.
    files: dict[str, Path] = field(default_factory=dict)
    #: A date. No package is newer.
    as_of: str = ""
    own: tuple[OwnLine, ...] = ()
    constraints: tuple[str, ...] = ()
    #: Packages by conda's names. Those that are Python packages come from PyPI.
    conda: tuple[str, ...] = ()
    prereleases: bool = False
    #: The range that a project's file allows, from which `auto` chooses.
    pythons: str = ""
    #: The user's lines for TensorFlow that hold only for some Pythons or architectures.
    conditions: tuple[str, ...] = ()
    #: A lock has only a digest of these three, since their URLs may be secret.
    indexes: tuple[Index, ...] = field(default=(), compare=False)
    index_pins: tuple[IndexPin, ...] = field(default=(), compare=False)
    no_index: bool = field(default=False, compare=False)
    #: For each line of the user's: the hashes that its file may have, and where it stands.
    hashes: dict[str, tuple[str, ...]] = field(default_factory=dict, compare=False, repr=False)
    places: dict[str, str] = field(default_factory=dict, compare=False, repr=False)
    notes: tuple[Problem, ...] = field(default=(), compare=False, repr=False)
    #: Each dependency file, and all that it includes -> the sha256 of what was read.
    files_read: dict[Path, str] = field(default_factory=dict, compare=False, repr=False)
    #: What `files` hold, once they have been read.
    supplied: dict[str, Build] = field(default_factory=dict, compare=False)
    #: The wheel itself, once it has been read, and the value of `wheel` that led to it.
    inspected: Wheel | None = field(default=None, compare=False)
    inspected_for: str = field(default="", compare=False, repr=False)
    #: Versions of NVIDIA's wheels on which the user's packages insist, once those have been resolved.
    forced: dict[str, str] = field(default_factory=dict, compare=False)

    @property
    def wanted(self) -> set[str]:
        """A pin, a file or the choice of a library asks for its component too."""
        return {*self.extras, *self.versions, *self.files, *(["mpi"] if self.mpi != "auto" else [])}

    @property
    def has_packages(self) -> bool:
        return any((self.packages, self.git, self.own, self.constraints, self.conda))

    @property
    def indexes_digest(self) -> str:
        """A digest of all that is said about indexes, which is the same in every checkout and with any login."""

        def described(index: Index) -> list[object]:
            place = "local" if index.is_local else without_login(index.place).rstrip("/")
            return [place, index.kind, index.is_flat]

        pins = [[pin.name, pin.marker, described(pin.index)] for pin in self.index_pins]
        indexes = [described(index) for index in self.indexes]
        return digest_of([indexes, pins, self.no_index]) if indexes or pins or self.no_index else ""

    def allows(self, release: str, python: str, arch: str, pythons: list[str]) -> bool:
        """By the project's file. `auto` takes a Python for which one of its lines for TensorFlow holds."""
        lines = list(map(Requirement, self.conditions))
        holding = [line for line in lines if holds(line, python, arch)]
        if self.python == "auto":
            if not holding and any(holds(line, other, arch) for line in lines for other in pythons):
                return False
            if not any(within(f"{python}.{patch}", self.pythons) for patch in range(30)):
                return False
        return all(within(release, str(line.specifier)) for line in holding)

    @property
    def has_own_wheel(self) -> bool:
        return "/" in self.wheel

    @property
    def wheel_name(self) -> str:
        return values.file_name(self.wheel)

    def with_inspected(self, wheel: Wheel) -> Request:
        return replace(self, inspected=wheel, inspected_for=self.wheel)

    @property
    def releases(self) -> str:
        """`tensorflow` as a range."""
        if self.tensorflow == "latest":
            return ">=0"
        if not self.tensorflow[0].isdigit():
            return self.tensorflow
        return f"=={self.tensorflow}" + (".*" if self.tensorflow.count(".") < 2 else "")

    def to_data(self) -> RequestData:
        """Defaults are left out, so that a setting added in a later release makes no lock stale."""
        default = Request()
        data: RequestData = {}
        for name in (each.name for each in fields(self) if each.compare):
            if (value := getattr(self, name)) != getattr(default, name):
                data["with" if name == "extras" else name] = (
                    list(map(str, value)) if isinstance(value, tuple) else value
                )
        if _agree(self.conditions):  # Then `tensorflow` says it.
            del data["conditions"]
        if self.has_own_wheel:
            data["wheel"] = self.wheel_name
        if "build" in data:
            data["build"] = self.build.to_data()
        if self.files:
            data["files"] = {component: plain_name(path) for component, path in self.files.items()}
        return data


def plain_name(path: Path) -> str:
    """A file's name as a lock can hold it."""
    return re.sub(r"^\W|[^\w.+~-]", "_", path.name, flags=re.ASCII)


def parse_request(settings: dict[str, Any], catalog: Catalog) -> Request:
    given = {key: value for key, value in settings.items() if value not in (None, "", [], {})}
    wheel = _wheel(given.get("wheel", "optimized"), catalog)
    packages, python = parse_packages(given, catalog), _python(given.get("python", "auto"), catalog)
    situations = [(each, arch) for each in (catalog.pythons if python == "auto" else [python]) for arch in ARCHES]
    own = [x for x in packages.named.get("tensorflow", ()) if any(holds(x, *each) for each in situations)]
    sure = [line for line in own if all(holds(line, *each) for each in situations)]
    conditions = tuple(sorted({str(line) for line in own if line not in sure}))
    pinned = [packages.places[str(line)] for line in own if line.specifier]
    places = packages.places | ({"tensorflow": " and ".join(pinned)} if pinned else {})
    notes = packages.notes
    if python != "auto" and not any(within(f"{python}.{patch}", packages.pythons) for patch in range(30)):
        message = f"tfrig_python is {python}, and wins over Python {packages.pythons} of {places['python']}."
        notes += (Problem("requirements-note", message, "Remove tfrig_python to follow the file."),)
    extras = {values.choice("tfrig_with", item, EXTRAS) for item in values.items("tfrig_with", given.get("with", []))}
    extras.update("mkl_dnn" for package in own if package.name == INTEL_PACKAGE)
    files = values.mapping("tfrig_files", given.get("files", {}), LIBRARIES)
    return Request(
        tensorflow=_narrowed(
            _tensorflow(given.get("tensorflow", "latest"), catalog), own if _agree(conditions) else sure, catalog
        ),
        accelerator=_accelerator(
            given.get("accelerator", "rocm" if any(x.name == ROCM_PACKAGE for x in own) else "auto")
        ),
        python=python,
        extras=tuple(sorted(extras)),
        versions=_pins(given.get("versions", {}), catalog),
        wheel=wheel,
        wheel_sha256=values.sha256("tfrig_wheel_sha256", given.get("wheel_sha256", "")) if wheel not in WHEELS else "",
        build=parse_build_options(given.get("build", {})),
        packages=packages.lines("requirement"),
        allow_unsupported_gpu=values.flag("tfrig_allow_unsupported_gpu", given.get("allow_unsupported_gpu", False)),
        gfx_override=values.flag("tfrig_gfx_override", given.get("gfx_override", False)),
        mpi=values.choice("tfrig_mpi", given.get("mpi", "auto"), ("auto", *MPI_LIBRARIES), {"open_mpi": "openmpi"}),
        git=tuple(sorted(packages.git, key=str)),
        files={name: Path(values.text(f"tfrig_files.{name}", path)) for name, path in sorted(files.items()) if path},
        as_of=values.day("tfrig_as_of", given["as_of"]) if "as_of" in given else "",
        own=tuple(sorted(packages.own, key=str)),
        constraints=packages.lines("constraint"),
        conda=packages.lines("conda"),
        prereleases=packages.prereleases,
        pythons=packages.pythons,
        conditions=conditions,
        indexes=packages.indexes,
        index_pins=packages.index_pins,
        no_index=packages.no_index,
        hashes=packages.hashes,
        places=places,
        notes=notes,
        files_read=packages.files,
    )


def _tensorflow(value: Any, catalog: Catalog) -> str:
    known = catalog.releases if isinstance(value, float) else ()
    typed = re.sub(r"^(\d+(\.\d+)?)\.[x*]$", r"\1", values.version_text("tfrig_tensorflow", value, known))
    if typed == "latest" or is_version(re.sub(r"\.post\d+$", "", typed)):
        return typed
    typed = re.sub(r"^(?=[\d.]+-?(rc|a|b|dev)\d)", "==", typed)  # The refusal then offers its series.
    try:
        if re.match(r"[<>=!~]", typed) and "===" not in typed:
            return _range(typed)
    except InvalidSpecifier:
        pass
    fix = f'{values.suggestion(typed, ["latest"])}Use latest, "2.15", "2.15.1" or a range such as ">=2.16,<2.19".'
    raise values.bad_value("tfrig_tensorflow", value, fix)


def _wheel(value: Any, catalog: Catalog) -> str:
    typed = values.text("tfrig_wheel", value)
    if values.is_file(typed):
        return values.path_or_url("tfrig_wheel", typed)
    if typed.lower() in WHEELS:
        return typed.lower()
    names = [
        *PYPI_MAKERS,
        *(name for wheel in catalog.community for name in (wheel.origin, wheel.origin.split("-")[0])),
    ]
    if typed.lower() not in names:
        fix = "Use optimized, official, build, a name from docs/releases.md, or a wheel's path or URL."
        raise values.bad_value("tfrig_wheel", value, values.suggestion(typed.lower(), [*WHEELS, *names]) + fix)
    return typed.lower()


def _accelerator(value: Any) -> str:
    if str(value).strip().lower() == "gpu":  # The nearest spelling would be cpu.
        raise values.bad_value("tfrig_accelerator", value, "Use cuda for NVIDIA GPUs, rocm for AMD's, or auto.")
    return values.choice("tfrig_accelerator", value, ("auto", "cuda", "rocm", "cpu"), {"nvidia": "cuda", "amd": "rocm"})


def _python(value: Any, catalog: Catalog) -> str:
    known = catalog.pythons if isinstance(value, float) else ()
    typed = re.sub(r"^(c?python|py|cp)\s*|\.[x*]$", "", values.version_text("tfrig_python", value, known))
    typed = re.sub(r"^([23])(\d{1,2})$", r"\1.\2", typed)
    if typed != "auto" and not re.fullmatch(r"[0-9]\.[0-9]{1,2}", typed):
        raise values.bad_value("tfrig_python", value, 'Use auto, or a series such as "3.11": the lock pins its patch.')
    return typed


def _pins(value: Any, catalog: Catalog) -> dict[str, str]:
    pins = {}
    for name, pin in sorted(values.mapping("tfrig_versions", value, PINS).items()):
        if pin in (None, "", "auto"):
            continue
        known = known_versions(name, catalog) if isinstance(pin, float) else ()
        pins[name] = values.version_text(f"tfrig_versions.{name}", pin, known)
        if not is_version(pins[name]):
            library = " tfrig_mpi chooses the library." if name == "mpi" else ""
            raise values.bad_value(f"tfrig_versions.{name}", pin, f'Give a version, such as "12.2".{library}')
    return pins


def known_versions(pin: str, catalog: Catalog) -> list[str]:
    if pin == "rocm":
        return [release.version for release in catalog.rocm.releases]
    return [build.version for name in (MPI_LIBRARIES if pin == "mpi" else [pin]) for build in catalog.builds[name]]


def _range(bounds: str) -> str:
    return ",".join(sorted(map(str, SpecifierSet(bounds)), key=lambda bound: (bound[0] != ">", bound)))


def _narrowed(tensorflow: str, own: list[Requirement], catalog: Catalog) -> str:
    """A line such as `tensorflow-gpu==1.14` bounds the version. The package and its libraries stay tfrig's choice."""
    bounds = [str(line.specifier) for line in own if line.specifier]
    if not bounds:
        return tensorflow
    narrowed = _range(",".join(bounds if tensorflow == "latest" else [Request(tensorflow).releases, *bounds]))
    if any(line.name == ROCM_PACKAGE and re.fullmatch(r"==\d+(\.\d+){3}", str(line.specifier)) for line in own):
        return bounds[0].removeprefix("==")  # It names one AMD wheel.
    if tensorflow != "latest" and not any(within(release, narrowed) for release in catalog.releases):
        message = f"tfrig_tensorflow is {tensorflow}, but your packages ask for {' and '.join(map(str, own))}."
        raise TfrigError("bad-value", message, "Remove one of them.")
    return narrowed


def _agree(conditions: tuple[str, ...]) -> bool:
    """Whether they ask for one version, and do so on x86-64."""
    lines = list(map(Requirement, conditions))
    is_usual = any(holds(line, f"3.{minor}", ARCHES[0]) for line in lines for minor in range(6, 20))
    return is_usual and len({line.specifier for line in lines}) == 1
