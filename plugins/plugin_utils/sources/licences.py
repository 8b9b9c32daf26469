"""The licence of each locked file, in its maker's words. A lock holds none, so each is read once and then cached."""

import email
import io
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from ...module_utils.common.data import dumps
from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.file_sources import CONDA, PYPI, file_source
from ...module_utils.common.formatting import first_few
from ...module_utils.common.fs import explained_os_errors, read_json, write_atomically
from ...module_utils.common.lock import Lock, LockedFile
from ...module_utils.common.text import text
from ...module_utils.net.cache import CACHE_DIR
from ...module_utils.net.client import Client, UnreachableError
from ...module_utils.net.fetcher import CONNECTIONS
from ..base.collection import importing
from ..catalog.loader import shipped_catalog
from ..config.request import Request
from .clients import Sources
from .fetch import fill_cache
from .metadata import member_of, metadata_of
from .spdx import identifier_of

#: A longer field holds the licence's whole text, and not its name.
LONGEST_NAME = 100
#: The whole text of a licence starts with a heading such as "Apache License Version 2.0".
WORDS_OF_A_HEADING = 4
#: The names of each file's licences, by the file's sha256.
Licences = dict[str, list[str]]


def licences_of(lock: Lock, request: Request, sources: Sources) -> tuple[Licences, tuple[Problem, ...]]:
    """Return the licences of a lock's files, and a warning if some have none that can be found."""
    reader = _LicenceReader(request, sources)
    reader.read_all(lock.files)
    terms = {licence.of: [licence.name] for licence in shipped_catalog().licences}
    licences = {
        file.sha256: reader.found.get(file.sha256) or terms.get(file.name) or terms.get(file.component, [])
        for file in lock.files
    }
    unknown = sorted({file.name for file in lock.files if not licences[file.sha256]})
    if not unknown:
        return licences, ()
    message = f"The bill has no licence for {first_few(unknown, 10)}. "
    if reader.faults:
        fault = reader.faults[0]
        return licences, (Problem("licence-unknown", text(message, fault.message), fault.fix),)
    return licences, (Problem("licence-unknown", f"{message}They name none.", "Look each up at its maker."),)


class _LicenceReader:
    """Fills `found` from the cache, and else from the files' sources. What fails goes into `faults`."""

    def __init__(self, request: Request, sources: Sources) -> None:
        self._request = request
        self._sources = sources
        self._directory = sources.cache.directory.with_name("licences")
        self.found: Licences = {}
        self.faults: list[Problem] = []

    def read_all(self, files: tuple[LockedFile, ...]) -> None:
        for file in files:
            cached = read_json(self._directory / file.sha256)
            if cached is not None:
                self.found[file.sha256] = cached
        missing = [file for file in files if file.sha256 not in self.found]
        index = None
        if missing and not self._sources.bundle:
            index = Client(self._sources.network([PYPI.name]), PYPI.name)
        from_conda = [file for file in missing if file_source(file.source).is_conda_channel]
        if from_conda:
            self._record(partial(self._ask_channel, from_conda))
        readings = [partial(self._read_file, file, index) for file in missing if file not in from_conda]
        with ThreadPoolExecutor(2 * CONNECTIONS) as pool:
            list(pool.map(self._record, readings))

    def _record(self, read: Callable[[], Licences]) -> None:
        """Cache what `read` returns. If the first fault was that a source is out of reach, nothing more is read."""
        is_offline = self.faults and self.faults[0].code == "registry-unreachable"
        try:
            licences = {} if is_offline else read()
        except TfrigError as error:
            self.faults.append(error.problem)
            return
        with explained_os_errors(CACHE_DIR):
            self._directory.mkdir(parents=True, exist_ok=True)
            for digest, names in licences.items():
                write_atomically(self._directory / digest, dumps(names))
        self.found.update(licences)

    def _ask_channel(self, files: list[LockedFile]) -> Licences:
        subdirs = (file.file.partition("/")[0] for file in files)
        platform = next((subdir for subdir in subdirs if subdir != "noarch"), "noarch")
        answer = self._sources.ask_rattler("licences", platform=platform, find=[file.name for file in files])
        if "found" not in answer:
            raise UnreachableError(CONDA.name, self._sources.url(CONDA.name), answer["unreachable"].strip()[-200:])
        names = answer["found"]
        return {file.sha256: [names[file.basename]] for file in files if names.get(file.basename)}

    def _read_file(self, file: LockedFile, index: Client | None) -> Licences:
        """Return one file's licences."""
        if file_source(file.source).has_catalog_terms and not file.is_python:
            return {}
        if not file.file.endswith(".deb"):
            return {file.sha256: _in_metadata(metadata_of(file, index, self._request, self._sources))}
        fill_cache([file], self._request, self._sources)
        pattern = rf".*/doc/{re.escape(file.name)}/copyright"
        return {file.sha256: _in_copyright(member_of(self._sources.cache.path(file), file, pattern))}


def _in_metadata(content: bytes) -> list[str]:
    """Return a package's SPDX expression; else a short name; else its text's identifier, its classifiers or a line."""
    fields = email.message_from_string(content.decode(errors="replace"))
    if expression := fields.get("License-Expression"):
        return [str(expression).strip()]
    stated = str(fields.get("License") or "").strip()
    if stated == "UNKNOWN":
        stated = ""
    classifiers = [line for line in fields.get_all("Classifier", []) if line.startswith("License ::")]
    names = [classifier.rpartition("::")[2].strip() for classifier in classifiers]
    names = [name for name in names if name != "OSI Approved"]
    heading = " ".join(stated.split()[:WORDS_OF_A_HEADING])
    if stated and "\n" not in stated and len(stated) <= LONGEST_NAME:
        return [stated]
    if len(names) <= 1 and (known := identifier_of(heading)):
        return [known]
    return names or [line[:LONGEST_NAME] for line in stated.splitlines()[:1]]


def _in_copyright(content: bytes) -> list[str]:
    """Return the licences in the copyright file of a Debian package. One that is free text gives none."""
    with importing("python-debian"):
        from debian.copyright import Copyright, Error  # noqa: PLC0415

    try:
        document = Copyright(io.StringIO(content.decode(errors="replace")), strict=False)
        licences = [paragraph.license for paragraph in document.all_files_paragraphs()]
        # The library's types give the field's descriptor in place of its value.
        return sorted({licence.synopsis for licence in licences if licence})  # type: ignore[attr-defined]
    except (Error, ValueError):
        return []
