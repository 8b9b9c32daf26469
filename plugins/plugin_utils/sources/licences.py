"""The licence of each locked file, in its maker's words. A lock holds none, so each is read once and then cached."""

import email
import io
import re
import zipfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from ...module_utils.common.data import dumps
from ...module_utils.common.errors import Problem, TfrigError
from ...module_utils.common.formatting import first_few
from ...module_utils.common.fs import explained_os_errors, read_json, write_atomically
from ...module_utils.common.lock import Lock, LockedFile
from ...module_utils.net.cache import CONNECTIONS, locate
from ...module_utils.net.client import Client, unreachable
from ...module_utils.store import archives
from ..base.collection import needed
from ..catalog.loader import shipped_catalog
from ..config.request import Request
from .clients import Sources
from .fetch import fill_cache

#: A longer field holds the whole text, and no name.
LONGEST_NAME, LARGEST_METADATA = 100, 5_000_000
#: By sha256.
Licences = dict[str, list[str]]


def licences_of(lock: Lock, request: Request, sources: Sources) -> tuple[Licences, tuple[Problem, ...]]:
    directory = sources.cache.directory.with_name("licences")
    found: Licences = {x.sha256: names for x in lock.files if (names := read_json(directory / x.sha256)) is not None}
    left, faults = [file for file in lock.files if file.sha256 not in found], list[Problem]()

    def learn(read: Callable[[], Licences]) -> None:
        try:
            answer = read() if not faults or faults[0].code != "registry-unreachable" else {}
        except TfrigError as error:
            faults.append(error.problem)
            return
        with explained_os_errors("tfrig_cache_dir"):
            directory.mkdir(parents=True, exist_ok=True)
            for digest, names in answer.items():
                write_atomically(directory / digest, dumps(names))
        found.update(answer)

    index = Client(sources.network(["pypi"]), "pypi") if left and not sources.bundle else None
    if conda := [file for file in left if file.source == "conda"]:
        learn(partial(_from_conda, conda, sources))
    with ThreadPoolExecutor(2 * CONNECTIONS) as pool:
        list(pool.map(learn, [partial(_of_file, x, index, request, sources) for x in left if x.source != "conda"]))
    terms = {each["of"]: [each["name"]] for each in shipped_catalog().read("vendors")["licences"]}
    found = {x.sha256: found.get(x.sha256) or terms.get(x.name) or terms.get(x.component, []) for x in lock.files}
    if not (silent := sorted({file.name for file in lock.files if not found[file.sha256]})):
        return found, ()
    why, fix = (faults[0].message, faults[0].fix) if faults else ("They name none.", "Look each up at its maker.")
    return found, (Problem("licence-unknown", f"The bill has no licence for {first_few(silent, 10)}. {why}", fix),)


def _from_conda(files: list[LockedFile], sources: Sources) -> Licences:
    platform = next((x for file in files if (x := file.file.partition("/")[0]) != "noarch"), "noarch")
    answer = sources.rattler({"ask": "licences", "platform": platform, "virtual": {}, "find": [x.name for x in files]})
    if "found" not in answer:
        raise unreachable("conda", sources.url("conda"), answer["unreachable"].strip()[-200:])
    return {file.sha256: [name] for file in files if (name := answer["found"].get(file.basename))}


def _of_file(file: LockedFile, index: Client | None, request: Request, sources: Sources) -> Licences:
    """An index serves a wheel's metadata beside it, and NVIDIA's other files are all under the catalog's terms."""
    if index and file.source == "pypi" and not file.is_source and not sources.cache.path(file).exists():
        url = locate(index, file)
        with suppress(TfrigError):
            return {file.sha256: _in_metadata(index.retrying(partial(_get, index, f"{url}.metadata")))}
    if file.source in ("nvidia", "file") and not file.is_python:
        return {}
    fill_cache([file], request, sources)
    path = sources.cache.path(file)
    if file.file.endswith(".deb"):
        return {file.sha256: _in_copyright(_member(path, file, rf".*/doc/{re.escape(file.name)}/copyright"))}
    return {file.sha256: _in_metadata(_member(path, file, r"[^/]+(\.dist-info/METADATA|/PKG-INFO)"))}


def _get(client: Client, url: str) -> bytes:
    with client.open(url, {}) as response:
        return client.read(response, LARGEST_METADATA)


def _member(path: Path, file: LockedFile, pattern: str) -> bytes:
    if file.file.endswith((".whl", ".zip")):
        with zipfile.ZipFile(path) as wheel:
            name = next((name for name in wheel.namelist() if re.fullmatch(pattern, name)), None)
            return wheel.open(name).read(LARGEST_METADATA) if name else b""
    with archives.opened(path, file.basename) as archive:
        member = next((each for each in archive if each.isfile() and re.fullmatch(pattern, each.name)), None)
        return archive.extractfile(member).read(LARGEST_METADATA) if member else b""  # type: ignore[union-attr]


def _in_metadata(content: bytes) -> list[str]:
    """An SPDX expression; else a short name; else the classifiers; else the first line of the whole text."""
    fields = email.message_from_string(content.decode(errors="replace"))
    text = str(fields.get("License-Expression") or fields.get("License") or "").strip()
    text = "" if text == "UNKNOWN" else text
    classes = [x.rpartition("::")[2].strip() for x in fields.get_all("Classifier", []) if x.startswith("License ::")]
    if text and "\n" not in text and ("License-Expression" in fields or len(text) <= LONGEST_NAME):
        return [text]
    return [x for x in classes if x != "OSI Approved"] or [line[:LONGEST_NAME] for line in text.splitlines()[:1]]


def _in_copyright(content: bytes) -> list[str]:
    reader = needed("debian.copyright", "python-debian")
    try:
        paragraphs = reader.Copyright(
            io.StringIO(content.decode(errors="replace")), strict=False
        ).all_files_paragraphs()
        return sorted({each.license.synopsis for each in paragraphs if each.license})
    except (reader.Error, ValueError):  # It is free text.
        return []
