"""What the user asks of one environment."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from ...module_utils.common.errors import TfrigError, redact
from ...module_utils.common.lock import LIBRARIES, RequestData
from ..base.packaging_compat import InvalidRequirement, InvalidSpecifier, Requirement, SpecifierSet, canonicalize_name
from ..base.versions import is_version, within
from ..catalog.loader import Build, Catalog
from ..catalog.wheel import INTEL_PACKAGE, PACKAGES, PYPI_MAKERS, ROCM_PACKAGE, Wheel
from . import values
from .build_options import BuildOptions, parse_build_options
from .requirements import GitLine, parse_git_line, requirement_lines

EXTRAS = ("tensorrt", "nccl", "mkl_dnn", "mpi", "nvcc", "keras2", "jupyter")
PINS = ("cuda", "cudnn", "nccl", "ptxas", "tensorrt", "mpi", "rocm")
WHEELS = ("optimized", "official", "build")
MPI_LIBRARIES = ("mpich", "openmpi")
#: The settings of an environment, as `tfrig_envs` names them. At the top level they start with `tfrig_`.
KEYS = (
    *("tensorflow", "accelerator", "python", "with", "versions", "wheel", "wheel_sha256", "build"),
    *("packages", "requirements", "allow_unsupported_gpu", "gfx_override", "mpi", "files"),
)
#: Between the requirements of one string: a comma or space before a name, outside the brackets of extras.
REQUIREMENT_SEPARATOR = r"(?<![;@,\s])(?<!^-e)[,\s]+(?=[A-Za-z])(?![^\[]*\])"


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
    #: What those files hold, once they have been read.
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
    lines = [parse_git_line(*line) or _requirement(*line) for line in _package_lines(given)]
    packages = [line for line in lines if isinstance(line, Requirement)]
    own = [package for package in packages if package.name in PACKAGES]
    extras = {values.choice("tfrig_with", item, EXTRAS) for item in values.items("tfrig_with", given.get("with", []))}
    extras.update("mkl_dnn" for package in own if package.name == INTEL_PACKAGE)
    files = values.mapping("tfrig_files", given.get("files", {}), LIBRARIES)
    return Request(
        tensorflow=_narrowed(_tensorflow(given.get("tensorflow", "latest"), catalog), own, catalog),
        accelerator=_accelerator(
            given.get("accelerator", "rocm" if any(x.name == ROCM_PACKAGE for x in own) else "auto")
        ),
        python=_python(given.get("python", "auto"), catalog),
        extras=tuple(sorted(extras)),
        versions=_pins(given.get("versions", {}), catalog),
        wheel=wheel,
        wheel_sha256=values.sha256("tfrig_wheel_sha256", given.get("wheel_sha256", "")) if wheel not in WHEELS else "",
        build=parse_build_options(given.get("build", {})),
        packages=tuple(sorted({str(package) for package in packages if package not in own})),
        allow_unsupported_gpu=values.flag("tfrig_allow_unsupported_gpu", given.get("allow_unsupported_gpu", False)),
        gfx_override=values.flag("tfrig_gfx_override", given.get("gfx_override", False)),
        mpi=values.choice("tfrig_mpi", given.get("mpi", "auto"), ("auto", *MPI_LIBRARIES), {"open_mpi": "openmpi"}),
        git=tuple(sorted({line for line in lines if isinstance(line, GitLine)}, key=str)),
        files={name: Path(values.text(f"tfrig_files.{name}", path)) for name, path in sorted(files.items()) if path},
    )


def _tensorflow(value: Any, catalog: Catalog) -> str:
    known = catalog.releases if isinstance(value, float) else ()
    typed = re.sub(r"^(\d+(\.\d+)?)\.[x*]$", r"\1", values.version_text("tfrig_tensorflow", value, known))
    if typed == "latest" or is_version(re.sub(r"\.post\d+$", "", typed)):
        return typed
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
    typed = values.version_text("tfrig_python", value, known).removeprefix("python").strip()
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
    bounds = [str(line.specifier) for line in own if line.specifier and (not line.marker or _holds_on_linux(line))]
    if not bounds:
        return tensorflow
    narrowed = _range(",".join(bounds if tensorflow == "latest" else [Request(tensorflow).releases, *bounds]))
    if any(line.name == ROCM_PACKAGE and re.fullmatch(r"==\d+(\.\d+){3}", str(line.specifier)) for line in own):
        return bounds[0].removeprefix("==")  # It names one AMD wheel.
    if tensorflow != "latest" and not any(within(release, narrowed) for release in catalog.releases):
        message = f"tfrig_tensorflow is {tensorflow}, but your packages ask for {' and '.join(map(str, own))}."
        raise TfrigError("bad-value", message, "Remove one of them.")
    return narrowed


def _holds_on_linux(line: Requirement) -> bool:
    linux = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix", "platform_machine": "x86_64"}
    return bool(line.marker and line.marker.evaluate(linux))


def _package_lines(given: dict[str, Any]) -> list[tuple[str, str]]:
    listed = given.get("packages", [])
    separator = r"\n" if isinstance(listed, str) and ";" in listed else REQUIREMENT_SEPARATOR
    place = "An entry of tfrig_packages"
    lines = [(values.text(place, item), place) for item in values.items("tfrig_packages", listed, separator)]
    if "requirements" in given:
        lines += requirement_lines(Path(values.text("tfrig_requirements", given["requirements"])))
    return lines


def _requirement(line: str, place: str) -> Requirement:
    if "://" in line or re.match(r"[^;]*@", line):
        message = f"{place} names a package by a URL that is not git's: {redact(line)}."
        raise TfrigError("bad-value", message, "Name a package of the index, or a repository as git+https://...")
    try:
        requirement = Requirement(line)
    except InvalidRequirement as error:
        fix = 'Write each package as pip takes it, such as pandas or "scipy>=1.11,<2".'
        raise values.bad_value(place, line, fix) from error
    requirement.name = canonicalize_name(requirement.name)
    return requirement
