"""Resolves Python packages with uv, and picks the one file of each that a host installs."""

from __future__ import annotations

import re
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any
from urllib.parse import unquote, urlsplit

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.lock import LockedFile
from ...module_utils.common.redaction import redact
from ...module_utils.net.client import Client, unreachable
from ..base.collection import needed, read_toml
from ..base.packaging_compat import Requirement, canonicalize_name, parse_wheel_filename, tags
from ..base.versions import parts, shortened
from ..catalog.loader import shipped_catalog
from .clients import Sources
from .sdist import needs_of

LEGACY_MANYLINUX = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}
#: The glibc versions that uv can resolve for.
UV_GLIBCS = (17, 28, *range(31, 41))
NEEDS_SOURCE = re.compile(r"Wheels are required for `([\w.-]+)`")
SETUP_FAILED = re.compile(r"Failed to (?:download and )?build `([\w.-]+)==([^`]+)`")
NEEDS_URL = re.compile(r"Failed to download and build `([\w.-]+) @ (git\+[^`]+)`")
#: Of uv's account of a conflict, so many characters from each end.
QUOTED = 600
#: The day of the first with which uv can read a setup.py.
FIRST_SETUPTOOLS = "2019-02-06"
NETWORK_TROUBLE = re.compile(
    r"Failed to (fetch|download(?! and build))|error sending request|could not be queried|Request failed|`Content-Type`"
)


@dataclass(frozen=True)
class Target:
    #: With its patch release: some packages exclude single ones.
    python: str
    arch: str
    glibc: str

    @property
    def series(self) -> str:
        return shortened(self.python, 2)

    @property
    def uv_options(self) -> list[str]:
        glibc = next((minor for minor in UV_GLIBCS if minor >= parts(self.glibc)[1]), UV_GLIBCS[-1])
        return [f"--python-version={self.python}", f"--python-platform={self.arch}-manylinux_2_{glibc}"]

    def tags(self, unportable: bool = False) -> Iterator[tags.Tag]:
        """Best first. An `unportable` wheel, which PyPI would refuse, says nothing of its glibc."""
        platforms = [f"linux_{self.arch}"] if unportable else []
        for minor in range(parts(self.glibc)[1], 4, -1):
            names = [f"manylinux_2_{minor}", *([LEGACY_MANYLINUX[minor]] if minor in LEGACY_MANYLINUX else [])]
            platforms += [f"{name}_{self.arch}" for name in names]
        version = parts(self.python)[:2]
        interpreter = "cp{}{}".format(*version)
        yield from tags.cpython_tags(version, [interpreter + ("m" if version < (3, 8) else "")], platforms)
        yield from tags.compatible_tags(version, interpreter, platforms)


@dataclass(frozen=True)
class PypiWant:
    requirements: list[str]
    #: Bound -> its reason.
    bounds: dict[str, str]
    #: Versions that stay unless something forces them to move.
    preferred: dict[str, str]
    #: Name -> version of packages that count as installed: the other names under which TensorFlow is published.
    provided: dict[str, str]
    refresh: bool = False
    #: Which packages may come as source, where no wheel will do.
    may_build: Callable[[str], bool] = lambda _name: False
    #: Name -> its requirement, for packages that uv is not to look up. Each names a wheel on the controller.
    local: dict[str, str] = field(default_factory=dict)
    #: The user's own bounds.
    constraints: tuple[str, ...] = ()
    #: Packages that are left out, with all that only they need.
    excluded: tuple[str, ...] = ()
    prereleases: bool = False
    #: A date, and the packages for which it does not count.
    as_of: str = ""
    undated: tuple[str, ...] = ()
    offline: bool = False

    @property
    def uv_options(self) -> list[str]:
        dated = [
            f"--exclude-newer={self.as_of}T23:59:59Z",
            f"--exclude-newer-package=setuptools={max(self.as_of, FIRST_SETUPTOOLS)}T23:59:59Z",
            *(f"--exclude-newer-package={x}=false" for x in self.undated),
        ]
        flags = {"--prerelease=allow": self.prereleases, "--refresh": self.refresh, "--offline": self.offline}
        return [*dated * bool(self.as_of), *(flag for flag, is_set in flags.items() if is_set)]


class ConflictError(TfrigError):
    """`said` is uv's account. `lacks_wheels` tells whether source might resolve it."""

    def __init__(self, said: str, reasons: str, lacks_wheels: bool) -> None:
        fix = "Correct or loosen your packages, or choose another tfrig_tensorflow or tfrig_python."
        short = said if len(said) <= 2 * QUOTED else f"{said[:QUOTED]} ... {said[-QUOTED:]}"
        super().__init__("packages-conflict", f"The Python packages do not resolve. {short}{reasons}", fix)
        self.account, self.lacks_wheels = said, lacks_wheels


def resolve_packages(want: PypiWant, target: Target, sources: Sources) -> dict[str, str]:
    """Name -> version, for the requirements and all that they need. A local package has an empty one."""
    directory = sources.scratch
    provided = [
        f"{name} @ {metadata_only_wheel(directory, name, version).as_uri()}" for name, version in want.provided.items()
    ]
    lines = [*want.requirements, *want.local.values()]
    (directory / "overrides.txt").write_text("\n".join(want.local.values()))
    (directory / "bounds.txt").write_text("\n".join([*want.bounds, *want.constraints, *provided]))
    (directory / "excluded.txt").write_text("\n".join(want.excluded))
    (directory / "pins.txt").write_text("".join(f"{name}=={version}\n" for name, version in want.preferred.items()))
    options = ["--constraints=bounds.txt", "--output-file=pins.txt", "--no-annotate", "--only-binary=:all:"]
    options += [*target.uv_options, *want.uv_options, *["--excludes=excluded.txt"] * bool(want.excluded)]
    options += [f"--no-binary={name}" for name in shipped_catalog().read("compiling")["always_source"]]
    options += ["--overrides=overrides.txt"] if want.local else []
    # Source is allowed package by package, and only where no wheel will do: else uv would take the newest source
    # of NumPy over an older wheel.
    python = sys.executable
    while True:
        result = sources.uv([*options, _input_file(lines, target, sources)], python=python)
        if indirect := _indirect_pins(result, lines, want, target, sources):
            lines += indirect
            continue
        if not result.returncode:
            break
        if other := NEEDS_URL.search(" ".join(result.stderr.split())):
            raise _not_locked(other[1], other[2].replace(" ", ""))
        more = {f"--no-binary={name}" for name in NEEDS_SOURCE.findall(result.stderr) if want.may_build(name)}
        if not (more := more - set(options)) and not _has_learnt_what_it_needs(result.stderr, target, sources):
            raise _explained(result.stderr, want.bounds, target, sources)
        options, python = options + sorted(more), sources.python_like(target.series)
    by_url = dict(re.findall(r"^([\w.-]+) @ (\S+)", result.stdout, re.MULTILINE))
    for name in sorted(by_url.keys() - want.local.keys() - want.provided.keys()):
        raise _not_locked(name, by_url[name])
    pins = dict(re.findall(r"^([\w.-]+)==(\S+)", result.stdout, re.MULTILINE))
    return pins | dict.fromkeys(by_url.keys() & want.local.keys(), "")


def _input_file(lines: list[str], target: Target, sources: Sources) -> str:
    """Write the requirements for uv, and return the file's name. Only a pyproject.toml can pin one to an index."""
    pins = sources.indexes.pins(target.series)
    if not pins:
        (sources.scratch / "requirements.in").write_text("\n".join(lines), "utf-8")
        return "requirements.in"
    names = {index: f"index-{number}" for number, index in enumerate(dict.fromkeys(pins.values()))}
    settings = {
        "sources": {package: {"index": names[pins[package]]} for package in sorted(pins.keys() & _names(lines))},
        "index": [{"name": name, "explicit": True, **sources.uv_table(index)} for index, name in names.items()],
        "workspace": {},  # So uv looks for none above.
    }
    data = {"project": {"name": "your-packages", "version": "0", "dependencies": lines}, "tool": {"uv": settings}}
    (sources.scratch / "request").mkdir(exist_ok=True)
    (sources.scratch / "request/pyproject.toml").write_text(needed("tomli_w", "tomli-w").dumps(data), "utf-8")
    return "request/pyproject.toml"


def _names(lines: Iterable[str]) -> set[str]:
    return {canonicalize_name(re.split(r"[^\w.-]", line)[0]) for line in lines}


def _indirect_pins(
    result: CompletedProcess[str], lines: list[str], want: PypiWant, target: Target, sources: Sources
) -> list[str]:
    """Return the pinned packages that uv has reached through another. It obeys a pin only for a direct requirement."""
    pinned = sources.indexes.pins(target.series).keys() - _names(lines) - {*want.provided, *want.excluded}
    reached = re.findall(r"[a-z0-9][a-z0-9-]*", result.stderr) if result.returncode else _names(result.stdout.split())
    return sorted(pinned.intersection(reached))


def confirmed(want: PypiWant, target: Target, sources: Sources, expected: dict[str, str]) -> dict[str, str] | None:
    """The pins, if uv comes to those that are `expected` from the pages that it has, without asking for each again.

    Any further package must have its preferred version, since its page may be old.
    """
    with suppress(TfrigError):
        pins = resolve_packages(replace(want, refresh=False, offline=True), target, sources)
        if expected.items() <= pins.items() <= (want.preferred | expected).items():
            return pins
    return None


def _has_learnt_what_it_needs(output: str, target: Target, sources: Sources) -> bool:
    """Where the setup.py of a package has failed, its files may tell why."""
    found = SETUP_FAILED.search(output)
    if not found or found[1] in sources.undeclared:
        return False
    sources.undeclared[found[1]] = []
    with suppress(TfrigError):  # It is on another index.
        (file,) = pypi_files({found[1]: found[2]}, {}, target, sources)
        sources.fetch([file])
        sources.undeclared[found[1]] = needs_of(sources.cache.path(file)).undeclared
    return bool(sources.undeclared[found[1]])


def _not_locked(name: str, url: str) -> TfrigError:
    message = f"One of your packages needs {name} from {url}."
    return TfrigError("package-by-address", message, "Add its git+ line to your own packages, so that it is locked.")


def published(lines: Iterable[str], target: Target, sources: Sources, *options: str) -> list[dict[str, Any]]:
    """The newest version that each line allows, whatever it needs, with its files as in a pylock.toml."""
    file = _input_file(list(lines), target, sources)
    result = sources.uv(["--no-deps", "--format=pylock.toml", *target.uv_options, *options, file])
    if result.returncode:
        raise _explained(result.stderr, {}, target, sources)
    return list(read_toml(result.stdout).get("packages", []))


def pypi_files(
    pins: dict[str, str],
    components: dict[str, str],
    target: Target,
    sources: Sources,
    adopt: Callable[[LockedFile], LockedFile | None] = lambda _file: None,
    hashes: dict[str, set[str]] | None = None,
) -> list[LockedFile]:
    """`components` says which role installs a package, where that is not `tf_wheel`.

    `adopt` answers for a file that is on another index. Of a package in `hashes`, a file with one of them is preferred.
    """
    ranks = {tag: rank for rank, tag in reversed(list(enumerate(target.tags())))}
    files = []
    for package in published((f"{name}=={version}" for name, version in pins.items()), target, sources):
        name, version = package["name"], package["version"]
        file_name, wheel = _best_file(package, ranks, target, (hashes or {}).get(name, ()))
        component, digest = components.get(name, "tf_wheel"), wheel.get("hashes", {}).get("sha256", "")
        file = LockedFile(name, version, component, "pypi", file_name, wheel.get("size", 0), digest)
        if own := adopt(file):
            files.append(own)
        elif digest:
            files.append(replace(file, size=file.size or size_of(wheel["url"], sources)))
        else:
            message = f"The index at {sources.url('pypi')} publishes no sha256 for {file_name}."
            raise TfrigError("hash-missing", message, "Set tfrig_mirrors.pypi to an index that does.")
    return files


def glibc_floor(file: LockedFile) -> str:
    """The oldest glibc that a wheel's name promises to work on."""
    minors = [int(minor) for minor in re.findall(r"manylinux_2_(\d+)", file.file)]
    minors += [minor for minor, name in LEGACY_MANYLINUX.items() if f"{name}_" in file.file]
    return f"2.{min(minors, default=5)}"


def _best_file(
    package: dict[str, Any], ranks: dict[tags.Tag, int], target: Target, hashes: Iterable[str]
) -> tuple[str, dict[str, Any]]:
    wheels = {_file_name(wheel): wheel for wheel in package.get("wheels", [])}
    fitting = [(ranks[tag], file) for file in wheels for tag in parse_wheel_filename(file)[3] if tag in ranks]
    fitting = [each for each in fitting if not _hashes_of(wheels[each[1]]).isdisjoint(hashes)] or fitting
    if not fitting and "sdist" in package:
        return _file_name(package["sdist"]), package["sdist"]
    if not fitting:
        raise TfrigError(
            "packages-conflict",
            f"{package['name']} {package['version']} has no wheel for Python {target.python} on glibc {target.glibc}.",
            f"Ask for another version of {package['name']}.",
        )
    best = min(rank for rank, __ in fitting)
    file = max((file for rank, file in fitting if rank == best), key=lambda file: parse_wheel_filename(file)[2])
    return file, wheels[file]


def _hashes_of(file: dict[str, Any]) -> set[str]:
    return {f"{algorithm}:{digest}" for algorithm, digest in file.get("hashes", {}).items()}


def _file_name(file: dict[str, Any]) -> str:
    return unquote(urlsplit(file.get("url") or file["path"]).path.rpartition("/")[2])


def size_of(url: str, sources: Sources, source: str = "pypi") -> int:
    """For mirrors whose index gives no sizes."""
    client = Client(sources.network([source]), source)

    def ask() -> int:
        with client.open(re.sub(r"://[^/]*@", "://", url), {"Range": "bytes=0-0"}) as response:
            whole = response.headers.get("Content-Range", "").rpartition("/")[2]
            length = whole or response.headers.get("Content-Length")
            return int(length) if length else sum(map(len, iter(lambda: client.read(response, 1 << 20), b"")))

    return client.retrying(ask)


def metadata_only_wheel(directory: Path, name: str, version: str, needs: Iterable[str] = ()) -> Path:
    """A wheel with no files. It satisfies those who ask for `name`, while their bounds on its version still count."""
    fields = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {x}" for x in needs)]
    stem = f"{name.replace('-', '_')}-{version}"
    path = directory / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join(fields) + "\n")
    return path


def _explained(output: str, bounds: dict[str, str], target: Target, sources: Sources) -> TfrigError:
    text = " ".join(re.sub(r"[×╰─▶├│]|^warning:.*", "", output, flags=re.MULTILINE).split())  # noqa: RUF001
    text = re.sub(r"(?<=\w)\{[^}]*\}", "", text)  # Markers, which hold here in any case.
    text = text.removeprefix("error: ")
    if NETWORK_TROUBLE.search(text):
        cause = re.split(r"Caused by: |cause: |hint: ", text)[-1]
        indexes = (*sources.indexes.order, *sources.indexes.pins(target.series).values())
        hosts = (urlsplit(index.place).netloc.rpartition("@")[2] for index in indexes)
        if own := next((host for host in hosts if host and host in text), None):
            fix = "Correct or remove its line, or set tfrig_proxy or tfrig_ca_bundle."
            return TfrigError("registry-unreachable", f"Your index at {own} gives no usable answer ({cause}).", fix)
        return unreachable("pypi", sources.url("pypi"), cause)
    text = re.sub(r"^No solution found when resolving dependencies:? *(cause: )?", "", text).partition(" hint: ")[0]
    text = re.sub(r" cause: The build backend .*?\[stderr\].*(?= \w*Error\b)", ":", text)  # Of a traceback, its end.
    reasons = [
        f" tfrig holds {bound} for this TensorFlow: {reason}."
        for bound, reason in bounds.items()
        if re.search(rf"\b{re.escape(Requirement(bound).name)}[<>=!\s]", text)
    ]
    text = re.sub(r"your-packages(==0)? depends on", "you require", text)
    text = re.sub(r" @ file://\S*[^\s,.]", "", redact(text))
    return ConflictError(text, "".join(reasons), bool(NEEDS_SOURCE.search(output)))
