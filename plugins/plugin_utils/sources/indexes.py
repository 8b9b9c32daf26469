"""Which index serves each Python package. A name is served by the first index that has it, and by no other.

The controller fetches a file that only the user's index has, and sends it to the hosts, which so need no password.
"""

from __future__ import annotations

import os
from dataclasses import replace
from functools import cache, cached_property
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.file_sources import PYPI, SUPPLIED, file_source
from ...module_utils.common.lock import FROM_AN_INDEX, LockedFile
from ...module_utils.common.text import Setting, text
from ...module_utils.net import simple_index
from ...module_utils.net.client import Client, DeniedError, GoneError
from ..base.packaging_compat import canonicalize_name
from ..catalog.loader import shipped_catalog
from ..catalog.wheel import PACKAGES
from ..config.request import Request
from ..config.requirements import marker_applies
from ..config.secrets import hide_tokens_in
from ..project.conda_names import conda_names
from ..project.model import USUAL_INDEX, Index
from ..project.pip_file import expanded
from .clients import Sources, UvIndexes
from .own_files import URL_SOURCE, cached_copy, digest_of_local
from .pypi import size_at
from .releases import SOURCE_ENDINGS, Offer, Releases

#: The setting under which the user names indexes and wheels.
REQUIREMENTS = Setting("requirements")
#: tfrig chooses the versions of these packages, whatever date the request has.
UNDATED = (*PACKAGES, "mpi4py", "horovod")


class OwnIndexes:
    """The indexes of one request, for hosts of the architecture `arch`. `python` is a series, such as 3.11."""

    def __init__(self, request: Request, sources: Sources, arch: str) -> None:
        self._request = request
        self._sources = sources
        self._arch = arch
        self.pins = cache(self._pins)
        self.offers = cache(self._offers)
        self._releases = cache(self._read_releases)
        self._client = cache(self._new_client)
        self._normalized = cache(self._normalize)

    @cached_property
    def order(self) -> list[Index]:
        """The indexes that are asked for a package that is pinned to none."""

        def of_kind(kind: str) -> list[Index]:
            return [index for index in self._request.indexes if index.kind == kind]

        links = list(map(self._normalized, of_kind("links")))
        if self._request.no_index:
            return links
        # `--extra-index-url` with the usual index's URL says that it may be asked, not that it comes before one's own.
        extras = []
        usual_as_extra = []
        for index in (*of_kind("extra"), *self._sources.config.extra_indexes):
            normalized = self._normalized(index)
            if normalized == USUAL_INDEX and index.place:
                usual_as_extra.append(normalized)
            else:
                extras.append(normalized)
        first = self._normalized(of_kind("first")[-1]) if of_kind("first") else USUAL_INDEX
        last = list(map(self._normalized, of_kind("last")))
        return list(dict.fromkeys([*links, *extras, first, *usual_as_extra, *last]))

    @cached_property
    def sources(self) -> Sources:
        """The controller's sources, with which uv chooses as this class does. It falls back on the usual index."""
        order = [] if self.order == [USUAL_INDEX] else self.order
        return self._sources.with_indexes(UvIndexes(order, self.pins, self.releases))

    def _pins(self, python: str) -> dict[str, Index]:
        """Return the one index of each package that has one. TensorFlow and its GPU libraries have the usual one."""
        pins: dict[str, Index] = {}
        for pin in self._request.index_pins:
            if pin.name not in pins and marker_applies(pin.marker, python, self._arch):
                pins[pin.name] = self._normalized(pin.index)
        if self.order == [USUAL_INDEX]:
            return {name: index for name, index in pins.items() if index != USUAL_INDEX}
        return dict.fromkeys(_stack_packages(), USUAL_INDEX) | pins

    def serving(self, name: str, python: str) -> Index | None:
        """Return the index from which this package must come, or None if the user's files allow none that has it."""
        if pinned := self.pins(python).get(name):
            return pinned
        for index in self.order:
            if index == USUAL_INDEX == self.order[-1] or self.offers(index, name):
                return index
        return USUAL_INDEX if USUAL_INDEX in self.order else None

    def releases(self, name: str, python: str) -> Releases:
        """Return what the index that serves a package says of it, as of the request's date."""
        return self._releases(self.serving(name, python) or USUAL_INDEX, name)

    def _read_releases(self, index: Index, name: str) -> Releases:
        is_dated = not (index.is_local or name in UNDATED)
        return Releases(self.offers(index, name), self._request.as_of if is_dated else "")

    def adopt(self, python: str, file: LockedFile) -> LockedFile | None:
        """Return a resolved file as the user's index has it, or None if hosts can fetch it from the usual index."""
        index = self.serving(file.name, python)
        if index is None or index == USUAL_INDEX:
            return None
        offer = self._offer(index, file)
        if offer is None:
            message = f"{file.name} is to come from {self.described(index)}, which does not list {file.basename}."
            raise TfrigError("package-not-on-index", message, "Check that pip can install it from that index alone.")
        if file.sha256 and self._may_be_public(index, file.name) and self._usual_index_has(file):
            return None
        adopted = replace(file, source=SUPPLIED.name, origin=FROM_AN_INDEX)
        if file.sha256 and not (index.is_local or file.is_source):  # The install fetches it.
            return replace(adopted, size=file.size or self._size_of(index, offer))
        copy = cached_copy(REQUIREMENTS, offer.place, "" if index.is_local else file.sha256, self._sources)
        return replace(adopted, size=copy.size, sha256=copy.sha256)

    def _may_be_public(self, index: Index, name: str) -> bool:
        """Return whether a package is well known, or its index is a mirror. The usual one hears no other name."""
        return bool(conda_names().name_on_pypi(name) or self.offers(index, "pip"))

    def _size_of(self, index: Index, offer: Offer) -> int:
        try:
            return size_at(offer.place, self._client(index.place))
        except TfrigError as error:
            raise self._unusable(index, error) from error

    def locate(self, file: LockedFile) -> str | None:
        """Return where one of the user's indexes has a locked file. The caller checks its hash."""
        pinned = (self._normalized(pin.index) for pin in self._request.index_pins if pin.name == file.name)
        offers = (self._offer(index, file) for index in (*pinned, *self.order) if index != USUAL_INDEX)
        return next((offer.place for offer in offers if offer), None)

    def has(self, index: Index, file: LockedFile) -> bool:
        """Return whether this index offers the very bytes that are locked."""
        if index == USUAL_INDEX:
            return file_source(file.source).is_python_index or self._usual_index_has(file)
        offer = self._offer(index, file)
        if offer is None:
            return False
        if index.is_local:
            return digest_of_local(Path(offer.place), self._sources) == file.sha256
        return (offer.sha256 or cached_copy(REQUIREMENTS, offer.place, "", self._sources).sha256) == file.sha256

    @staticmethod
    def described(index: Index) -> str:
        """Return an index's name for a message. Only the host of a URL is shown, since its path may hold a token."""
        if index == USUAL_INDEX:
            return "the usual index"
        place = index.place if index.is_local else urlsplit(index.place).netloc.rpartition("@")[2]
        kind = "files" if index.is_flat else "index"
        return f"your {kind} at {place}"

    def _normalize(self, index: Index) -> Index:
        """Return an index in the one form in which it is compared and asked, with its variables expanded."""
        if not index.place:
            return USUAL_INDEX
        place = expanded(index.place).removeprefix("file://")
        if self._sources.is_usual_index(place):
            return USUAL_INDEX
        if "://" not in place and not os.path.exists(place):
            raise TfrigError("bad-value", f"There is no {place}, which is named as an index.", "Correct it.")
        return Index(hide_tokens_in(place) if "://" in place else place, "extra", index.is_flat)

    def _usual_index_has(self, file: LockedFile) -> bool:
        return any(offer.sha256 == file.sha256 for offer in self.offers(USUAL_INDEX, file.name))

    def _offer(self, index: Index, file: LockedFile) -> Offer | None:
        return next((offer for offer in self.offers(index, file.name) if offer.file == file.basename), None)

    def _offers(self, index: Index, name: str) -> list[Offer]:
        """Return the files of one package, or with no name all those of a flat index."""
        if index.is_flat and name:
            return [offer for offer in self.offers(index, "") if _is_file_of(offer.file, name)]
        if index.is_local:
            directory = Path(index.place, name)
            paths = sorted(directory.iterdir()) if directory.is_dir() else []
            return [Offer(path.name, str(path)) for path in paths if path.suffix != ".html"]
        url = index.place or self._sources.url(PYPI.name)
        try:
            links = simple_index.links(self._client(url), name)
        except GoneError:
            return []
        except DeniedError as error:
            if error.status == HTTPStatus.FORBIDDEN:  # An index in a storage bucket answers so for what it lacks.
                return []
            raise self._unusable(index, error) from error
        except TfrigError as error:
            raise self._unusable(index, error) from error
        has_login = "@" in urlsplit(url).netloc
        return [
            Offer(
                file=link.file,
                place=_with_login(link.url, url) if has_login else link.url,
                sha256=link.sha256,
                pythons=link.pythons,
                day=link.day,
                is_yanked=link.yanked,
            )
            for link in links
        ]

    def _new_client(self, url: str) -> Client:
        source = PYPI.name if url == self._sources.url(PYPI.name) else URL_SOURCE
        return Client(self._sources.with_url(source, url).network([source]), source)

    def _unusable(self, index: Index, error: TfrigError) -> TfrigError:
        if index == USUAL_INDEX:
            return error
        message = text(f"There is no usable answer from {self.described(index)}. ", error.problem.message)
        fix = text("Correct its URL and its login, or change ", Setting("proxy"), " or ", Setting("ca_bundle"), ".")
        return TfrigError(error.problem.code, message, fix)


def _with_login(url: str, index_url: str) -> str:
    """Return a file's URL with the index's password, if the file is on the index's own host."""
    file = urlsplit(url)
    index = urlsplit(index_url)
    is_same_host = (file.scheme, file.netloc) == (index.scheme, index.netloc.rpartition("@")[2])
    return file._replace(netloc=index.netloc).geturl() if is_same_host else url


def _is_file_of(file: str, name: str) -> bool:
    if file.endswith(".whl"):
        return canonicalize_name(file.partition("-")[0]) == name
    return file.endswith(SOURCE_ENDINGS) and canonicalize_name(file.rpartition("-")[0]) == name


@cache
def _stack_packages() -> frozenset[str]:
    """Return the packages whose versions are tfrig's to choose."""
    names = set(PACKAGES)
    for builds in shipped_catalog().builds.values():
        for build in builds:
            if build.source == "pypi":
                names.update(build.packages)
    return frozenset(names)
