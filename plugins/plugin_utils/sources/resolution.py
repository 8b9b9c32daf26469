"""Resolves Python packages with uv: from requirements to one version of each package."""

from __future__ import annotations

import re
import sys
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from subprocess import CompletedProcess

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.text import Text
from ..catalog.loader import shipped_catalog
from .clients import Sources
from .pypi import NEEDS_SOURCE, Target, names_in, pypi_files, uv_failure, write_requirements
from .sdist import needs_of

#: The version of each package, by its name. That of a local package is empty.
Pins = dict[str, str]

#: These match what uv writes when it fails.
SETUP_FAILED = re.compile(r"Failed to (?:download and )?build `([\w.-]+)==([^`]+)`")
NEEDS_URL = re.compile(r"Failed to download and build `([\w.-]+) @ (git\+[^`]+)`")
#: The date of the first setuptools with which uv can read a setup.py.
FIRST_SETUPTOOLS = "2019-02-06"


@dataclass(frozen=True)
class PypiWant:
    """The input of one resolution."""

    requirements: list[str]
    #: The bounds that tfrig sets, each with its reason.
    bounds: dict[str, Text] = field(default_factory=dict)
    #: Versions that stay unless something forces them to move.
    preferred: Pins = field(default_factory=dict)
    #: Packages that count as installed, such as the other names under which TensorFlow is published.
    provided: Pins = field(default_factory=dict)
    #: Whether uv asks the indexes again for the pages that it has cached.
    refresh: bool = False
    #: Tells whether a package may come as source, where no wheel will do.
    may_build: Callable[[str], bool] = lambda _name: False
    #: The requirement of each package that uv is not to look up. It names a wheel on the controller.
    local: dict[str, str] = field(default_factory=dict)
    #: The user's own bounds.
    constraints: tuple[str, ...] = ()
    #: Packages that are left out, with all that only they need.
    excluded: tuple[str, ...] = ()
    prereleases: bool = False
    #: No package is newer than this date, apart from those in `undated`.
    as_of: str = ""
    undated: tuple[str, ...] = ()
    offline: bool = False

    @property
    def uv_options(self) -> list[str]:
        """The options that say which releases uv may see."""
        options = []
        if self.as_of:
            options.append(f"--exclude-newer={self.as_of}T23:59:59Z")
            options.append(f"--exclude-newer-package=setuptools={max(self.as_of, FIRST_SETUPTOOLS)}T23:59:59Z")
            options += [f"--exclude-newer-package={name}=false" for name in self.undated]
        flags = {"--prerelease=allow": self.prereleases, "--refresh": self.refresh, "--offline": self.offline}
        return options + [flag for flag, is_set in flags.items() if is_set]

    def allowing_source(self) -> PypiWant:
        """Return this input with source allowed for every package of which no wheel will do."""
        return replace(self, may_build=lambda _name: True)


def resolve_packages(want: PypiWant, target: Target, sources: Sources) -> Pins:
    """Return the versions of the requirements and of all that they need, or raise `ConflictError`.

    Source is allowed package by package, and only where no wheel will do. Otherwise uv would take the newest source
    of NumPy over an older wheel.
    """
    lines = [*want.requirements, *want.local.values()]
    options = _write_inputs(want, target, sources.scratch)
    python = sys.executable
    while True:
        result = sources.uv([*options, write_requirements(lines, target, sources)], python=python)
        if indirect := _indirectly_pinned(result, lines, want, target, sources):
            lines += indirect
            continue
        if not result.returncode:
            return _read_pins(result.stdout, want)
        if by_url := NEEDS_URL.search(" ".join(result.stderr.split())):
            raise _needs_url(by_url[1], by_url[2].replace(" ", ""))
        as_source = {f"--no-binary={name}" for name in NEEDS_SOURCE.findall(result.stderr) if want.may_build(name)}
        new_options = as_source - set(options)
        if not new_options and not _learn_undeclared_needs(result.stderr, target, sources):
            raise uv_failure(result.stderr, want.bounds, target, sources)
        options += sorted(new_options)
        python = sources.python_like(target.series)


def resolve_from_cache(want: PypiWant, target: Target, sources: Sources, expected: Pins) -> Pins | None:
    """Return the pins if uv comes to the `expected` ones from its cached pages alone, and else None.

    Any further package must have its preferred version, since its page may be old.
    """
    with suppress(TfrigError):
        pins = resolve_packages(replace(want, refresh=False, offline=True), target, sources)
        if expected.items() <= pins.items() <= (want.preferred | expected).items():
            return pins
    return None


def metadata_only_wheel(directory: Path, name: str, version: str, needs: Iterable[str] = ()) -> Path:
    """Write a wheel with no files. It satisfies those who ask for `name`, and their bounds on its version count."""
    fields = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    fields += [f"Requires-Dist: {line}" for line in needs]
    stem = f"{name.replace('-', '_')}-{version}"
    path = directory / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join(fields) + "\n")
    return path


def _write_inputs(want: PypiWant, target: Target, directory: Path) -> list[str]:
    """Write the files that uv reads beside the requirements, and return its options."""
    provided = [
        f"{name} @ {metadata_only_wheel(directory, name, version).as_uri()}" for name, version in want.provided.items()
    ]
    (directory / "overrides.txt").write_text("\n".join(want.local.values()))
    (directory / "bounds.txt").write_text("\n".join([*want.bounds, *want.constraints, *provided]))
    (directory / "excluded.txt").write_text("\n".join(want.excluded))
    # uv prefers the versions that it finds in its output file.
    (directory / "pins.txt").write_text("".join(f"{name}=={version}\n" for name, version in want.preferred.items()))
    options = ["--constraints=bounds.txt", "--output-file=pins.txt", "--no-annotate", "--only-binary=:all:"]
    options += target.uv_options + want.uv_options
    if want.excluded:
        options.append("--excludes=excluded.txt")
    options += [f"--no-binary={name}" for name in shipped_catalog().compiling.always_source]
    if want.local:
        options.append("--overrides=overrides.txt")
    return options


def _read_pins(output: str, want: PypiWant) -> Pins:
    """Return the pins in uv's output. A package that another needs by a URL is refused, since no lock would hold it."""
    by_url = dict(re.findall(r"^([\w.-]+) @ (\S+)", output, re.MULTILINE))
    if unlocked := by_url.keys() - want.local.keys() - want.provided.keys():
        name = min(unlocked)
        raise _needs_url(name, by_url[name])
    pins = dict(re.findall(r"^([\w.-]+)==(\S+)", output, re.MULTILINE))
    return pins | dict.fromkeys(by_url.keys() & want.local.keys(), "")


def _indirectly_pinned(
    result: CompletedProcess[str], lines: list[str], want: PypiWant, target: Target, sources: Sources
) -> list[str]:
    """Return the packages with an index of their own that uv has reached through another package.

    uv obeys such a pin only for a direct requirement.
    """
    pinned = sources.indexes.pins(target.series).keys() - names_in(lines) - {*want.provided, *want.excluded}
    if result.returncode:
        return sorted(pinned.intersection(re.findall(r"[a-z0-9][a-z0-9-]*", result.stderr)))
    return sorted(pinned & names_in(result.stdout.split()))


def _learn_undeclared_needs(output: str, target: Target, sources: Sources) -> bool:
    """Look into a package whose setup.py has failed, and return whether it has needs that uv was not told of."""
    failed = SETUP_FAILED.search(output)
    if not failed:
        return False
    name, version = failed.groups()
    if name in sources.undeclared:
        return False
    sources.undeclared[name] = []
    with suppress(TfrigError):  # It is on another index.
        (file,) = pypi_files({name: version}, {}, target, sources)
        sources.fetch([file])
        sources.undeclared[name] = needs_of(sources.cache.path(file)).undeclared
    return bool(sources.undeclared[name])


def _needs_url(name: str, url: str) -> TfrigError:
    message = f"One of your packages needs {name} from {url}."
    return TfrigError("package-by-address", message, "Add its git+ line to your own packages, so that it is locked.")
