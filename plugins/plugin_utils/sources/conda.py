"""Finds the conda-forge files of a plan."""

from dataclasses import dataclass

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.file_sources import CONDA
from ...module_utils.common.formatting import last_lines
from ...module_utils.common.lock import LockedFile
from ...module_utils.common.text import Setting, text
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
        platform=PLATFORMS[hardware.arch],
        virtual={"__glibc": hardware.glibc_level, "__linux": "4.18", "__unix": "0"},
        solve={want.title: want.specs for want in wants if want.solve},
        find=[want.title for want in wants if not want.solve],
    )
    if "unreachable" in answer:
        raise _unreachable(answer["unreachable"], sources)
    if "unsolvable" in answer:
        raise _unsolvable(answer["unsolvable"])
    files = []
    for want in wants:
        records = [record for record in answer["found"][want.title] if want.only in (None, record["name"])]
        if not records or not all(record["sha256"] and record["size"] for record in records):
            raise GoneError(CONDA.name, f"The channel at {sources.url(CONDA.name)} lacks {want.title}, or its sha256.")
        files += [LockedFile(component=want.component, source=CONDA.name, **record) for record in records]
    return files


def python_packages_among(names: list[str], hardware: Hardware, sources: Sources) -> dict[str, bool]:
    """Return for each name whether it is a Python package on conda-forge. Names that are not there are left out."""
    answer = sources.ask_rattler("python", platform=PLATFORMS[hardware.arch], find=names)
    if "unreachable" in answer:
        raise _unreachable(answer["unreachable"], sources)
    return dict(answer["found"])


def _unreachable(output: str, sources: Sources) -> TfrigError:
    return UnreachableError(CONDA.name, sources.url(CONDA.name), last_lines(output, 2))


def _unsolvable(output: str) -> TfrigError:
    # All before these words is the solver's search.
    conclusion = output.rpartition("comes from these requested packages:")[2]
    account = " ".join(conclusion.split()).lstrip("└─├ ")[:LONGEST_ACCOUNT]
    fix = text("Change ", Setting("python"), ", or give ", mirror_setting(CONDA.name), " a full mirror of conda-forge.")
    return TfrigError("conda-unsolvable", f"conda-forge cannot supply this host: {account}", fix)
