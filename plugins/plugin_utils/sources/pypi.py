"""Asks a Python index through uv: which versions it has, which file of each a host installs, and why uv has failed."""

from __future__ import annotations

import hashlib
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.file_sources import PYPI
from ...module_utils.common.lock import LockedFile
from ...module_utils.common.redaction import redact
from ...module_utils.common.text import PerAdapter, Setting, Text, text
from ...module_utils.net.cache import BLOCK
from ...module_utils.net.client import Client, UnreachableError, mirror_setting
from ..base.collection import read_toml
from ..base.packaging_compat import (
    InvalidSpecifier,
    Requirement,
    SpecifierSet,
    canonicalize_name,
    canonicalize_version,
    parse_wheel_filename,
    tags,
)
from ..base.threads import map_side_by_side
from ..base.versions import parts, shortened
from ..config.requirements import without_login
from .clients import Sources, toml_text

#: A package or one of its files, as a table of a pylock.toml.
PylockTable = dict[str, Any]

#: The older name of a platform, by the minor version of its glibc.
LEGACY_MANYLINUX = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}
#: The minor versions of glibc that uv can resolve for.
UV_GLIBCS = (17, 28, *range(31, 41))
#: These match what uv writes when it fails.
NEEDS_SOURCE = re.compile(r"Wheels are required for `([\w.-]+)`")
UNDATED = re.compile(r"([\w.]+)-\S+ is missing an upload date")
NETWORK_TROUBLE = re.compile(
    r"Failed to (fetch|download(?! and build))|error sending request|could not be queried|Request failed|`Content-Type`"
)
#: This matches the bounds that follow a package's name there, if it has any.
BOUNDS = r"(?:[<>=!~]=?=?[\w.*+!-]*[\w*],?)*"
#: This matches one step of uv's account of a conflict, up to its conclusion.
PREMISE = re.compile(r"[Bb]ecause (.*?) ?, we can conclude that")
#: A message quotes this many characters from each end of uv's account of a conflict.
QUOTED = 600


@dataclass(frozen=True)
class Target:
    """The interpreter and the platform for which packages are chosen."""

    #: It has its patch release, since some packages exclude single ones.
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
        """Yield the tags of the wheels that fit, best first.

        With `unportable`, a wheel that says nothing of its glibc fits too. PyPI would refuse such a wheel.
        """
        platforms = [f"linux_{self.arch}"] if unportable else []
        for minor in range(parts(self.glibc)[1], 4, -1):
            platforms.append(f"manylinux_2_{minor}_{self.arch}")
            if minor in LEGACY_MANYLINUX:
                platforms.append(f"{LEGACY_MANYLINUX[minor]}_{self.arch}")
        version = parts(self.python)[:2]
        interpreter = "cp{}{}".format(*version)
        abi = f"{interpreter}m" if version < (3, 8) else interpreter
        yield from tags.cpython_tags(version, [abi], platforms)
        yield from tags.compatible_tags(version, interpreter, platforms)


class ConflictError(TfrigError):
    """uv has found no solution. `bounds` are those of tfrig's that stand in the way, each with its reason."""

    def __init__(self, account: str, bounds: Mapping[str, Text], uncompiled: Iterable[str] = ()) -> None:
        #: What uv has said, on one line.
        self.account = account
        #: The packages whose source might resolve the conflict, and which were not allowed to be compiled.
        self.uncompiled = tuple(uncompiled)
        facts = _facts_in(account)
        quoted = facts if len(facts) <= 2 * QUOTED else f"{facts[:QUOTED]} ... {facts[-QUOTED:]}"
        reasons = [text(f" tfrig holds {bound} for this TensorFlow: ", reason, ".") for bound, reason in bounds.items()]
        #: The sentences that tell a user why: the facts of uv's account, and the reasons for the bounds.
        self.explanation = text(quoted, *reasons)
        message = text("The Python packages do not resolve. ", self.explanation)
        stack = PerAdapter(text(Setting("tensorflow"), " or ", Setting("python")), "TensorFlow or Python (--python)")
        fix = text("Correct or loosen your packages, or choose another ", stack, ".")
        super().__init__("packages-conflict", message, fix)


def _facts_in(account: str) -> str:
    """Return the facts from which uv's account argues, without its conclusions. Any other account is returned whole."""
    facts = [fact for fact in PREMISE.findall(account) if not fact.startswith("we know from")]
    return f"These cannot all hold: {'; '.join(dict.fromkeys(facts))}." if facts else account


def published(lines: Iterable[str], target: Target, sources: Sources, *options: str) -> list[PylockTable]:
    """Return the newest version that each line allows, whatever that needs, with its files."""
    name, content = requirements_file(list(lines), target, sources)
    result = sources.compile(["--no-deps", "--format=pylock.toml", *target.uv_options, *options, name], {name: content})
    if result.returncode:
        raise uv_failure(result.stderr, {}, target, sources)
    return sources.answers.get(result.stdout, lambda: list(read_toml(result.stdout).get("packages", [])))


def published_pins(pins: Mapping[str, str], target: Target, sources: Sources) -> list[PylockTable]:
    """Return the files of these versions."""
    lines = [f"{name}=={version}" for name, version in sorted(pins.items()) if version]
    return published_lately(lines, target, sources)


def published_lately(lines: list[str], target: Target, sources: Sources, *options: str) -> list[PylockTable]:
    """Answer as `published` does, for packages whose pages uv has mostly just fetched. Its cache is asked first."""
    with suppress(TfrigError):
        return published(lines, target, sources, *options, "--offline")
    return published(lines, target, sources, *options)


def requirements_file(lines: list[str], target: Target, sources: Sources) -> tuple[str, str]:
    """Return the name and the text of a file of requirements for uv. Only a pyproject.toml can pin one to an index."""
    pins = sources.indexes.pins(target.series)
    if not pins:
        return "requirements.in", "\n".join(lines)
    names = {index: f"index-{number}" for number, index in enumerate(dict.fromkeys(pins.values()))}
    settings = {
        "sources": {package: {"index": names[pins[package]]} for package in sorted(pins.keys() & names_in(lines))},
        "index": [{"name": name, "explicit": True, **sources.uv_table(index)} for index, name in names.items()],
        "workspace": {},  # So uv looks for none above.
    }
    project = {"name": "your-packages", "version": "0", "dependencies": lines}
    return "pyproject.toml", toml_text({"project": project, "tool": {"uv": settings}})


def names_in(lines: Iterable[str]) -> set[str]:
    """Return the canonical name with which each line starts."""
    return {canonicalize_name(re.split(r"[^\w.-]", line)[0]) for line in lines}


def pypi_files(
    pins: dict[str, str],
    components: dict[str, str],
    target: Target,
    sources: Sources,
    adopt: Callable[[LockedFile], LockedFile | None] = lambda _file: None,
    hashes: dict[str, set[str]] | None = None,
) -> list[LockedFile]:
    """Return the one file of each pinned package that a host installs.

    `components` says which role installs a package, where that is not `tf_wheel`. `adopt` answers for a file that is
    on another index. Of a package in `hashes`, a file with one of those hashes is preferred.
    """
    ranks = _ranks_of_tags(target)

    def file_of(package: PylockTable) -> LockedFile:
        name = package["name"]
        best = _best_file(package, ranks, target, (hashes or {}).get(name, ()))
        file = _as_listed(package, best, components.get(name, "tf_wheel"))
        if adopted := adopt(file):
            return adopted
        file = replace(file, size=file.size or size_of(best["url"], sources))
        return file if file.sha256 else _hashed_here(file, best, sources)

    return map_side_by_side(file_of, published_pins(pins, target, sources))


class ListedFile(NamedTuple):
    """A file as its index lists it, where its size or its hash may be empty, and its URL."""

    file: LockedFile
    url: str


def listed_files(pins: dict[str, str], target: Target, sources: Sources) -> list[ListedFile]:
    """Return the file that a host would install of each pinned package, in the pins' order. Fetch none of them."""
    ranks = _ranks_of_tags(target)
    files = {}
    for package in published_pins(pins, target, sources):
        best = _best_file(package, ranks, target, ())
        files[package["name"]] = ListedFile(_as_listed(package, best, "tf_wheel"), without_login(best["url"]))
    return [files[name] for name in pins]


def _ranks_of_tags(target: Target) -> dict[tags.Tag, int]:
    ranks: dict[tags.Tag, int] = {}
    for rank, tag in enumerate(target.tags()):
        ranks.setdefault(tag, rank)
    return ranks


def _as_listed(package: PylockTable, listed: PylockTable, component: str) -> LockedFile:
    return LockedFile(
        name=package["name"],
        version=package["version"],
        component=component,
        source=PYPI.name,
        file=file_name_of(listed),
        size=listed.get("size", 0),
        sha256=listed.get("hashes", {}).get("sha256", ""),
    )


def _hashed_here(file: LockedFile, listed: PylockTable, sources: Sources) -> LockedFile:
    """Fetch a file for which the index gives no sha256, and return it with its own. Any other hash must fit."""
    fetched = sources.first_fetch(file, without_login(listed["url"]))
    for algorithm in listed.get("hashes", {}).keys() & hashlib.algorithms_guaranteed:
        digest = hashlib.new(algorithm, usedforsecurity=False)
        with sources.cache.path(fetched).open("rb") as stream:
            while block := stream.read(BLOCK):
                digest.update(block)
        if digest.hexdigest() != listed["hashes"][algorithm].lower():
            message = f"{file.file} does not have the {algorithm} that {sources.url(PYPI.name)} publishes for it."
            fix = text("Distrust this source, and give ", mirror_setting(PYPI.name), " another.")
            raise TfrigError("hash-mismatch", message, fix)
    return fetched


def glibc_floor(file: LockedFile) -> str:
    """Return the oldest glibc on which a wheel's name promises that it works."""
    minors = [int(minor) for minor in re.findall(r"manylinux_2_(\d+)", file.file)]
    minors += [minor for minor, name in LEGACY_MANYLINUX.items() if f"{name}_" in file.file]
    return f"2.{min(minors, default=5)}"


def size_of(url: str, sources: Sources, source: str = PYPI.name) -> int:
    """Ask a server for the size of a file, which the index of a mirror may not give."""
    return size_at(url, Client(sources.network([source]), source))


def size_at(url: str, client: Client) -> int:
    """Return the size of the file at a URL."""

    def ask() -> int:
        with client.open(re.sub(r"://[^/]*@", "://", url), {"Range": "bytes=0-0"}) as response:
            total = response.headers.get("Content-Range", "").rpartition("/")[2]
            if length := total or response.headers.get("Content-Length"):
                return int(length)
            size = 0
            while block := client.read(response, 1 << 20):
                size += len(block)
            return size

    return client.retrying(ask)


def _best_file(package: PylockTable, ranks: dict[tags.Tag, int], target: Target, hashes: Iterable[str]) -> PylockTable:
    """Return the wheel with the best tag and then the highest build number, or else the source package."""
    wheels: dict[str, PylockTable] = {file_name_of(wheel): wheel for wheel in package.get("wheels", [])}
    fitting = [(ranks[tag], name) for name in wheels for tag in parse_wheel_filename(name)[3] if tag in ranks]
    with_a_hash = [(rank, name) for rank, name in fitting if not _hashes_of(wheels[name]).isdisjoint(hashes)]
    fitting = with_a_hash or fitting
    if not fitting and "sdist" in package:
        return dict(package["sdist"])
    if not fitting:
        raise TfrigError(
            "packages-conflict",
            f"{package['name']} {package['version']} has no wheel for Python {target.python} on glibc {target.glibc}.",
            f"Ask for another version of {package['name']}.",
        )
    best_rank = min(rank for rank, __ in fitting)
    best_names = [name for rank, name in fitting if rank == best_rank]
    return wheels[max(best_names, key=lambda name: parse_wheel_filename(name)[2])]


def _hashes_of(file: PylockTable) -> set[str]:
    return {f"{algorithm}:{digest}" for algorithm, digest in file.get("hashes", {}).items()}


def file_name_of(file: PylockTable) -> str:
    """Return the name of a file that uv has listed."""
    return unquote(urlsplit(file.get("url") or file["path"]).path.rpartition("/")[2])


def uv_failure(
    output: str, bounds: Mapping[str, Text], target: Target, sources: Sources, uncompiled: Iterable[str] = ()
) -> TfrigError:
    """Return the error for what uv has written: a `ConflictError`, unless an index was out of reach."""
    account = on_one_line(output)
    if NETWORK_TROUBLE.search(account):
        return _network_failure(account, target, sources)
    if undated := UNDATED.search(output):
        message = text(
            Setting("as_of"), f" needs the day of each file's upload, and the index does not give it for {undated[1]}."
        )
        fix = text(
            "Pin the versions in place of that date, or lock where the index has upload times, as PyPI does. ",
            "A lock then installs from any mirror.",
        )
        return TfrigError("index-undated", message, fix)
    account = re.sub(r"^No solution found when resolving dependencies:? *(cause: )?", "", account)
    account = account.partition(" hint: ")[0]
    # Of a build backend's traceback, only the end is kept.
    account = re.sub(r" cause: The build backend .*?\[stderr\].*(?= \w*Error\b)", ":", account)
    in_the_way = {bound: reason for bound, reason in bounds.items() if is_in_the_way(bound, account)}
    account = re.sub(r"your-packages(==0)? depends on", "you require", account)
    account = re.sub(r" @ file://\S*[^\s,.]", "", redact(account))
    return ConflictError(account, in_the_way, uncompiled)


def on_one_line(output: str) -> str:
    """Return what uv has written without its drawing, its warnings and its markers, which hold here in any case."""
    account = " ".join(re.sub(r"[×╰─▶├│]|^warning:.*", "", output, flags=re.MULTILINE).split())  # noqa: RUF001
    return re.sub(r"(?<=[\w\]])\{[^}]*\}", "", account).removeprefix("error: ")


def demands_on(name: str, account: str) -> list[SpecifierSet]:
    """Return the bounds that uv's account says someone has on a package, in their order."""
    # What a verb follows is the subject of the next statement, and no demand.
    ending = r"(?=[,.]? |\.?$)(?! (?:ha[sv]|is |are |depend|cannot|was ))"
    pattern = rf"(?:depends? on|requires?|and) {re.escape(name)}(?:\[[\w,-]*\])?({BOUNDS}){ending}"
    # A range with a gap is told as its parts, of which the last has the newest versions.
    parts_of_one = rf"(?:depends? on|requires?) one of:((?: {re.escape(name)}(?:\[[\w,-]*\])?{BOUNDS})+)"
    texts = [bounds for row in re.findall(parts_of_one, account) for bounds in re.findall(BOUNDS, row)[::-1]]
    demands = []
    for bounds in (*filter(None, texts), *re.findall(pattern, account)):
        with suppress(InvalidSpecifier):
            demands.append(SpecifierSet(bounds.rstrip(".,")))
    return list(dict.fromkeys(demands))


def is_in_the_way(bound: str, account: str) -> bool:
    """Return whether a bound is a cause of the conflict that uv's account describes.

    One of its limits must stand beside its package there. Another package may have the same limit, so it must also
    exclude what someone demands, unless the demands on that package agree with each other.
    """
    requirement = Requirement(bound)
    own = requirement.specifier
    mentions = re.findall(rf"(?<![\w-]){re.escape(requirement.name)}(?:\[[\w,-]*\])?({BOUNDS})", account)
    if own == SpecifierSet("<0"):  # It excludes every version.
        return bool(mentions)
    cited = {_limit(version) for each in mentions for version in re.findall(r"\d[^,]*", each)}
    if cited.isdisjoint(_limit(each.version) for each in own):
        return False
    demands = demands_on(requirement.name, account)
    if any((demand & own).is_unsatisfiable() for demand in demands):
        return True
    return not any((one & other).is_unsatisfiable() for one, other in itertools.combinations(demands, 2))


def _limit(version: str) -> str:
    return canonicalize_version(version.rstrip(".*"))


def _network_failure(account: str, target: Target, sources: Sources) -> TfrigError:
    """Return the error that blames the user's index if uv names its host, and else the usual index."""
    cause = re.split(r"Caused by: |cause: |hint: ", account)[-1]
    for index in (*sources.indexes.order, *sources.indexes.pins(target.series).values()):
        host = urlsplit(index.place).netloc.rpartition("@")[2]
        if host and host in account:
            fix = text("Correct or remove its line, or change ", Setting("proxy"), " or ", Setting("ca_bundle"), ".")
            return TfrigError("registry-unreachable", f"Your index at {host} gives no usable answer ({cause}).", fix)
    return UnreachableError(PYPI.name, sources.url(PYPI.name), cause)
