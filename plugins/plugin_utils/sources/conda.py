"""Finds the conda-forge files of a plan."""

from dataclasses import dataclass
from typing import Any

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.file_sources import CONDA
from ...module_utils.common.formatting import last_lines
from ...module_utils.common.lock import LockedFile
from ...module_utils.common.text import Setting, Text, text
from ...module_utils.net.client import GoneError, UnreachableError, mirror_setting
from ..config.hardware import Hardware
from ..resolver.compilers import PLATFORMS
from .clients import Sources

#: A message quotes at most this many characters of the solver's account.
LONGEST_ACCOUNT = 600


@dataclass(frozen=True)
class CondaWant:
    """The packages that one component needs from the channel."""

    component: str
    specs: tuple[str, ...]
    #: Whether dependencies come too. They do for a prefix, and not for a package that is only unpacked.
    solve: bool = False
    #: The one package to take from the solution.
    only: str | None = None

    @property
    def title(self) -> str:
        return ", ".join(self.specs)


def conda_files(wants: list[CondaWant], hardware: Hardware, sources: Sources) -> list[LockedFile]:
    """Return the files that meet the wants on this hardware."""
    if not wants:
        return []
    answer = sources.ask_rattler(
        "files",
        **_host(hardware),
        solve={want.title: want.specs for want in wants if want.solve},
        find=[want.title for want in wants if not want.solve],
    )
    found = _found(answer, sources)
    files = []
    for want in wants:
        records = [record for record in found[want.title] if want.only in (None, record["name"])]
        if not records or not all(record["sha256"] and record["size"] for record in records):
            raise GoneError(CONDA.name, f"The channel at {sources.url(CONDA.name)} lacks {want.title}, or its sha256.")
        files += [LockedFile(component=want.component, source=CONDA.name, **record) for record in records]
    return files


@dataclass(frozen=True)
class CondaSolution:
    """The files of a prefix, and the names of the packages that each of them needs."""

    files: list[LockedFile]
    needs: dict[str, list[str]]


class UnsolvableError(TfrigError):
    """conda-forge has no set of packages that meets the specs. `account` is what the solver says."""

    def __init__(self, account: str, fix: Text) -> None:
        super().__init__("conda-unsolvable", f"conda-forge cannot supply this host: {account[:LONGEST_ACCOUNT]}", fix)
        self.account = account


def solve_prefix(
    component: str,
    specs: list[str],
    constraints: list[str],
    preferred: list[LockedFile],
    hardware: Hardware,
    sources: Sources,
) -> CondaSolution:
    """Return the packages that meet these specs, and all that they need. The `preferred` files stay where they fit."""
    answer = sources.ask_rattler(
        "prefix",
        **_host(hardware),
        specs=specs,
        constraints=constraints,
        preferred={file.name: file.basename for file in preferred},
    )
    records = _found(answer, sources)
    needs = {record["name"]: record.pop("needs") for record in records}
    if not all(record["sha256"] and record["size"] for record in records):
        raise GoneError(CONDA.name, f"The channel at {sources.url(CONDA.name)} lacks the sha256 of some files.")
    return CondaSolution([LockedFile(component=component, source=CONDA.name, **record) for record in records], needs)


def python_packages_among(names: list[str], hardware: Hardware, sources: Sources) -> dict[str, bool]:
    """Return for each name whether it is a Python package on conda-forge. Names that are not there are left out."""
    return dict(_found(sources.ask_rattler("python", platform=PLATFORMS[hardware.arch], find=names), sources))


def names_on_channel(hardware: Hardware, sources: Sources) -> list[str]:
    """Return the name of every package that conda-forge has for this hardware."""
    return list(_found(sources.ask_rattler("names", platform=PLATFORMS[hardware.arch]), sources))


def _host(hardware: Hardware) -> dict[str, object]:
    """Return the part of a question that says which machines the packages are for."""
    virtual = {"__glibc": hardware.glibc_level, "__linux": "4.18", "__unix": "0"}
    return {"platform": PLATFORMS[hardware.arch], "virtual": virtual}


def _found(answer: dict[str, Any], sources: Sources) -> Any:
    """Return what the worker has found, or raise why it has found nothing."""
    if "unreachable" in answer:
        raise _unreachable(answer["unreachable"], sources)
    if "unsolvable" in answer:
        raise _unsolvable(answer["unsolvable"])
    return answer["found"]


def _unreachable(output: str, sources: Sources) -> TfrigError:
    return UnreachableError(CONDA.name, sources.url(CONDA.name), last_lines(output, 2))


def _unsolvable(output: str) -> TfrigError:
    # All before these words is the solver's search.
    conclusion = output.rpartition("comes from these requested packages:")[2]
    account = " ".join(conclusion.split()).lstrip("└─├ ")
    fix = text("Change ", Setting("python"), ", or give ", mirror_setting(CONDA.name), " a full mirror of conda-forge.")
    return UnsolvableError(account, fix)
