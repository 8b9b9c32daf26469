"""One record for each source of files. A locked file names its source, and the record says how to treat the file."""

from __future__ import annotations

from typing import NamedTuple


class FileSource(NamedTuple):
    """A place from which the files of a lock come."""

    #: The name under which a lock and the setting `mirrors` know it.
    name: str
    #: What the manual calls it.
    title: str
    #: Whether it has a URL, which a mirror can replace. A host gets the files of any other from the controller.
    has_mirror: bool = True
    #: Whether its files can be fetched again at any time, so that an install need not keep them for a repair.
    never_drops_files: bool = False
    #: Whether it is an index of Python packages, on which a file is found by its package's name.
    is_python_index: bool = False
    #: Whether its files are conda packages, which micromamba unpacks.
    is_conda_channel: bool = False
    #: Whether each file is the archive of a commit, named `COMMIT/NAME-VERSION.zip`, which has no version of its own.
    is_commit: bool = False
    #: Whether its files were built by tfrig, so that nothing can fetch them again.
    is_built: bool = False
    #: Whether the user has supplied its files, by a path, a URL or an index of their own.
    is_supplied: bool = False
    #: Whether a wheel's URL is found on the page of its directory. If not, the URL follows from the wheel's path.
    lists_wheels: bool = True
    #: Whether its files, apart from Python packages, are under the terms that the catalog names for their component.
    has_catalog_terms: bool = False


PYPI = FileSource("pypi", "PyPI", never_drops_files=True, is_python_index=True)
CONDA = FileSource("conda", "conda-forge", never_drops_files=True, is_conda_channel=True)
DEBIAN = FileSource("debian", "Debian's archive")
GITHUB = FileSource("github", "GitHub", lists_wheels=False)
SUPPLIED = FileSource("file", "your own files", has_mirror=False, is_supplied=True, has_catalog_terms=True)
GIT = FileSource("git", "your git repositories", has_mirror=False, is_commit=True)
BUILT = FileSource("build", "the wheels that tfrig has built", has_mirror=False, is_built=True)

#: Every source that a lock may name. `catalog/vendors.yml` has the URLs of the vendors' sources.
FILE_SOURCES = {
    source.name: source
    for source in (
        PYPI,
        CONDA,
        FileSource("nvidia", "NVIDIA's downloads", has_catalog_terms=True),
        FileSource("amd", "AMD's Radeon repository"),
        FileSource("amd_packages", "AMD's repository of ROCm packages"),
        FileSource("amd_stable", "AMD's repository of stable ROCm packages"),
        FileSource("amd_frameworks", "AMD's index of frameworks"),
        DEBIAN,
        GITHUB,
        SUPPLIED,
        GIT,
        BUILT,
    )
}
#: The keys of the setting `mirrors`.
MIRRORED_SOURCES = tuple(source.name for source in FILE_SOURCES.values() if source.has_mirror)


def file_source(name: str) -> FileSource:
    """Return the record of a source. One that only a later release knows is treated as a plain server of files."""
    return FILE_SOURCES.get(name) or FileSource(name, name)
