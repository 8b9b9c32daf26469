"""Resolves Python packages with uv: from requirements to one version of each package."""

from __future__ import annotations

import re
import tempfile
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from subprocess import CompletedProcess

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.fs import digest_of
from ...module_utils.common.text import Text
from ..catalog.loader import shipped_catalog
from .clients import Sources
from .old_metadata import mend_metadata
from .pypi import NEEDS_SOURCE, Target, names_in, on_one_line, pypi_files, requirements_file, uv_failure
from .sdist import needs_of
from .source_choices import SourceChoices

#: The version of each package, by its name. That of a local package is empty.
Pins = dict[str, str]

#: The names of the packages that each package needs.
Graph = dict[str, list[str]]
EXACT_PIN = re.compile(r"([\w.-]+)(?:\[[^\]]*\])?==([\w.+!-]+)")
#: A line of uv's output.
PIN = re.compile(r"^([\w.-]+)==(\S+)", re.MULTILINE)
#: These match what uv writes when it fails.
NOT_CACHED = re.compile(r"cache|[Nn]etwork|no versions? of")  # It says the last of a page that it has not cached, too.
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
    #: Each of these replaces every other requirement on its package.
    overrides: tuple[str, ...] = ()
    #: Packages that are left out, with all that only they need.
    excluded: tuple[str, ...] = ()
    prereleases: bool = False
    #: No package is newer than this date, apart from those in `undated`.
    as_of: str = ""
    undated: tuple[str, ...] = ()
    offline: bool = False
    #: Whether a conflict that uv can show from its cached pages is believed. That is quick, and the pages may be old.
    believes_cache: bool = False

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

    def from_cache(self) -> PypiWant:
        """Return this input for a run of uv that has only the pages in its cache."""
        return replace(self, refresh=False, offline=True)

    def allowing_source(self) -> PypiWant:
        """Return this input with source allowed for every package of which no wheel will do."""
        return replace(self, may_build=lambda _name: True)


def resolve_packages(want: PypiWant, target: Target, sources: Sources) -> Pins:
    """Return the versions of the requirements and of all that they need, or raise `ConflictError`."""
    return _read_pins(_solve(want, target, sources), want)


def dependency_graph(want: PypiWant, target: Target, sources: Sources) -> Graph:
    """Return which package needs which, in the resolution of `want`. uv is not asked again for one that it has made."""
    needed_by = {}
    for line in _solve(want, target, sources).splitlines():
        package, __, annotation = line.partition("# via ")
        needed_by[re.split(r"[=\s]", package)[0]] = annotation.strip().split(", ")
    graph: Graph = {}
    for name, parents in needed_by.items():
        for parent in parents:
            if parent in needed_by and parent != name:
                graph.setdefault(parent, []).append(name)
    return graph


def _solve(want: PypiWant, target: Target, sources: Sources) -> str:
    """Return uv's output for a resolution.

    Source is allowed package by package, and only where no wheel will do. Otherwise uv would take the newest source
    of NumPy over an older wheel.
    """
    lines = [*want.requirements, *want.local.values()]
    options, files = _inputs(want, target, sources)
    options.append("--only-binary=:all:")
    exact = (EXACT_PIN.fullmatch(line) for line in want.requirements)
    pins = {pin[1]: pin[2] for pin in exact if pin and pin[1] not in (*want.provided, *want.local, *want.excluded)}
    choices = SourceChoices(pins, want.may_build, target, sources)
    question = (target, *want.requirements, *want.excluded, *want.provided)
    if question in sources.source_choices:
        choices.start_from(sources.source_choices[question])
    while True:
        name, content = requirements_file(lines, target, sources)
        bounds = "\n".join([files["bounds.txt"], *choices.constraints])
        arguments = [*options, *choices.options, name]
        ask = partial(sources.compile, files=files | {name: content, "bounds.txt": bounds})
        ask = partial(ask, python=choices.python, metadata=choices.metadata)
        result = ask(["--offline", *arguments]) if want.believes_cache and not want.offline else None
        if result is None or not result.returncode or NOT_CACHED.search(result.stderr):
            result = _with_additions_alone(want, target, sources, partial(ask, ["--offline", *arguments]))
            result = result or ask(arguments)
        sources.progress.detail = ""
        if indirect := _indirectly_pinned(result, lines, want, target, sources):
            lines += indirect
            continue
        if not result.returncode:
            sources.source_choices[question] = choices
            return result.stdout
        if by_url := NEEDS_URL.search(" ".join(result.stderr.split())):
            raise _needs_url(by_url[1], by_url[2].replace(" ", ""))
        if mend_metadata(result.stderr, target, sources) or choices.widen(result.stderr):
            continue
        if not _learn_undeclared_needs(result.stderr, target, sources):
            raise uv_failure(result.stderr, want.bounds, target, sources, choices.refused)


def _with_additions_alone(
    want: PypiWant, target: Target, sources: Sources, from_cache: Callable[[], CompletedProcess[str]]
) -> CompletedProcess[str] | None:
    """Resolve a few additions to a lock without asking the index again about all that is locked.

    Only the additions are looked up. Return the whole resolution from uv's cache if it takes them as they resolve
    alone, and moves nothing else. Otherwise return None.
    """
    additions = [line for line in want.requirements if names_in([line]).isdisjoint(want.preferred)]
    is_plain = not (want.refresh or want.offline or want.local or sources.indexes.order)
    if not (is_plain and 0 < len(additions) < len(want.preferred)) or sources.indexes.pins(target.series):
        return None
    options, files = _inputs(want, target, sources)
    name, content = requirements_file(additions, target, sources)
    alone = sources.compile([*options, "--only-binary=:all:", name], files | {name: content})
    if alone.returncode:
        return None
    result = from_cache()
    expected = want.preferred | dict(PIN.findall(alone.stdout))
    return result if not result.returncode and set(PIN.findall(result.stdout)) <= expected.items() else None


def resolve_from_cache(want: PypiWant, target: Target, sources: Sources, expected: Pins) -> Pins | None:
    """Return the pins if uv comes to the `expected` ones from its cached pages alone, and else None.

    Any further package must have its preferred version, since its page may be old.
    """
    with suppress(TfrigError):
        pins = resolve_packages(want.from_cache(), target, sources)
        if expected.items() <= pins.items() <= (want.preferred | expected).items():
            return pins
    return None


def wheels_lacking(want: PypiWant, target: Target, sources: Sources) -> set[str]:
    """Return the packages for want of whose wheels a resolution fails. uv is asked once, from its cached pages."""
    options, files = _inputs(want.from_cache(), target, sources)
    name, content = requirements_file([*want.requirements, *want.local.values()], target, sources)
    result = sources.compile([*options, "--only-binary=:all:", name], files | {name: content})
    return set(NEEDS_SOURCE.findall(on_one_line(result.stderr)))


def metadata_only_wheel(scratch: Path, name: str, version: str, needs: Iterable[str] = ()) -> Path:
    """Write a wheel with no files. It satisfies those who ask for `name`, and their bounds on its version count."""
    fields = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    fields += [f"Requires-Dist: {line}" for line in needs]
    stem = f"{name.replace('-', '_')}-{version}"
    path = scratch / digest_of(fields) / f"{stem}-py3-none-any.whl"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as stream, zipfile.ZipFile(stream, "w") as wheel:
            wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join(fields) + "\n")
        Path(stream.name).replace(path)  # Another thread's uv may be reading it.
    return path


def _inputs(want: PypiWant, target: Target, sources: Sources) -> tuple[list[str], dict[str, str]]:
    """Return uv's options, and the files that it reads beside the requirements."""

    def stub(name: str, version: str, needs: Iterable[str] = ()) -> str:
        return f"{name} @ {metadata_only_wheel(sources.scratch, name, version, needs).as_uri()}"

    catalog = shipped_catalog()
    provided = [stub(name, version) for name, version in want.provided.items()]
    overrides = [*want.local.values(), *want.overrides]
    taken = names_in(overrides) | sources.indexes.pins(target.series).keys()
    renamed = [stub(name, "0.0", [real]) for name, real in catalog.package_names.renamed.items() if name not in taken]
    files = {
        "overrides.txt": "\n".join([*overrides, *renamed]),
        "bounds.txt": "\n".join(sorted({*want.bounds, *want.constraints, *provided})),
        "excluded.txt": "\n".join(want.excluded),
        # uv prefers the versions that it finds in its output file.
        "pins.txt": "".join(f"{name}=={version}\n" for name, version in want.preferred.items() if version),
    }
    options = ["--constraints=bounds.txt", "--overrides=overrides.txt", "--output-file=pins.txt"]
    options += ["--annotation-style=line", *target.uv_options, *want.uv_options]
    if want.excluded:
        options.append("--excludes=excluded.txt")
    options += [f"--no-binary={name}" for name in catalog.compiling.always_source]
    return options, files


def _read_pins(output: str, want: PypiWant) -> Pins:
    """Return the pins in uv's output. A package that another needs by a URL is refused, since no lock would hold it."""
    by_url = dict(re.findall(r"^([\w.-]+) @ (\S+)", output, re.MULTILINE))
    local = want.local.keys() | names_in(line for line in want.overrides if " @ " in line)
    if unlocked := by_url.keys() - {*local, *want.provided, *shipped_catalog().package_names.renamed}:
        name = min(unlocked)
        raise _needs_url(name, by_url[name])
    pins = dict(PIN.findall(output))
    return pins | dict.fromkeys(by_url.keys() & local, "")


def _indirectly_pinned(
    result: CompletedProcess[str], lines: list[str], want: PypiWant, target: Target, sources: Sources
) -> list[str]:
    """Return the packages with an index of their own that uv has reached through another package.

    uv obeys such a pin only for a direct requirement.
    """
    pinned = sources.indexes.pins(target.series).keys() - names_in(lines) - {*want.provided, *want.excluded}
    if result.returncode:
        return sorted(pinned.intersection(re.findall(r"[a-z0-9][a-z0-9-]*", result.stderr)))
    return sorted(pinned & names_in(result.stdout.splitlines()))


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
