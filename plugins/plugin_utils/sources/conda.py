"""Finds the conda-forge files of a plan."""

from dataclasses import dataclass

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import last_lines
from ...module_utils.common.lock import LockedFile
from ...module_utils.net.client import gone, unreachable
from ..config.hardware import Hardware
from ..resolver.compilers import PLATFORMS
from .clients import Sources

LONGEST_ACCOUNT = 600


@dataclass(frozen=True)
class CondaWant:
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
    if not wants:
        return []
    answer = sources.rattler(
        {
            "ask": "files",
            "platform": PLATFORMS[hardware.arch],
            "virtual": {"__glibc": hardware.glibc_level, "__linux": "4.18", "__unix": "0"},
            "solve": {want.title: want.specs for want in wants if want.solve},
            "find": [want.title for want in wants if not want.solve],
        }
    )
    if "unreachable" in answer:
        raise unreachable("conda", sources.url("conda"), last_lines(answer["unreachable"], 2))
    if "unsolvable" in answer:
        said = answer["unsolvable"].rpartition("comes from these requested packages:")[
            2
        ]  # All before it is the search.
        message = f"conda-forge cannot supply this host: {' '.join(said.split()).lstrip('└─├ ')[:LONGEST_ACCOUNT]}"
        fix = "Choose another tfrig_python, or set tfrig_mirrors.conda to a full mirror of conda-forge."
        raise TfrigError("conda-unsolvable", message, fix)
    files = []
    for want in wants:
        records = [record for record in answer["found"][want.title] if want.only in (None, record["name"])]
        if not records or not all(record["sha256"] and record["size"] for record in records):
            url = sources.url("conda")
            raise gone("conda", f"The channel at {url} lacks {want.title}, or its sha256.")
        files += [LockedFile(component=want.component, source="conda", **record) for record in records]
    return files


def python_packages_among(names: list[str], hardware: Hardware, sources: Sources) -> dict[str, bool]:
    """Those that conda-forge lacks are left out."""
    answer = sources.rattler({"ask": "python", "platform": PLATFORMS[hardware.arch], "virtual": {}, "find": names})
    if "unreachable" in answer:
        raise unreachable("conda", sources.url("conda"), last_lines(answer["unreachable"], 2))
    return dict(answer["found"])
