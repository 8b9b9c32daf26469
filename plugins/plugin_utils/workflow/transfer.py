"""Gets files into a host's cache: the host fetches them, or the controller uploads its own copies."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ...module_utils.common.components import INSTALL_ORDER
from ...module_utils.common.formatting import first_few, human_size
from ...module_utils.common.fs import explained_os_errors
from ...module_utils.common.lock import LockedFile
from ...module_utils.common.text import CONTROLLER, text
from ...module_utils.net.cache import BLOCK
from ...module_utils.net.client import Network
from ...module_utils.net.fetcher import Transfer
from ...module_utils.ops.install import AddToCache, CanReach, Fetch, Piece, Transfers
from ...module_utils.store.entries import content_id, entries_of
from ...module_utils.store.store import files_in
from ..config.request import Request
from ..sources.fetch import fill_cache, is_sent
from .results import Installing
from .session import TEMPORARY_DIRECTORY, Session

#: The fetcher reports back soon at first, and then less often, since each call reconnects.
FIRST_SLICE_SECONDS = 3.0
LONGEST_SLICE_SECONDS = 10.0
#: Each upload costs several round trips, and this much of the controller's disk for each fork.
CHUNK_BYTES = 200_000_000
NAMES_SHOWN = 3


class Downloads:
    """The files that an environment lacks, within one stage."""

    def __init__(self, session: Session, env: Installing, request: Request) -> None:
        self._session = session
        self._request = request
        self.transfers = {digest: replace(transfer) for digest, transfer in env.transfers.items()}
        #: The hashes of the files that the host's cache did not have intact.
        self.to_fetch = set(env.downloads)
        files = sorted(env.lock.files, key=lambda file: (INSTALL_ORDER.index(file.component), -file.size))
        self._files = [file for file in files if file.sha256 in self.transfers]
        self._install = content_id(env.lock)
        waiting = [entry for entry in entries_of(env.lock) if entry.name in env.missing and entry.name not in env.early]
        self._needed = {file.sha256 for file in files_in(waiting)}

    @property
    def unfinished(self) -> tuple[LockedFile, ...]:
        """The files that the host still needs, and has not yet both received and checked."""
        needed = (file for file in self._files if file.sha256 in self._needed)
        return tuple(file for file in needed if not self.transfers[file.sha256].done)

    @property
    def network(self) -> Network:
        """How the host reaches the sources that it fetches from. Cached files are only checked, which needs no URL."""
        fetched = (file for file in self.unfinished if file.sha256 in self.to_fetch and not self._is_sent(file))
        return self._session.sources.network({file.source for file in fetched})

    def say(self, verb: str, files: Sequence[LockedFile]) -> None:
        """Show what is being done to these files, and how far all downloads are."""
        self._session.remote.say(f"{verb} {self._names(files)}", self._progress())

    def choose_who_fetches(self) -> None:
        """Leave the downloads to the controller if the settings allow that, and the host cannot reach their sources."""
        session = self._session
        if session.settings.fetch != "auto" or session.remote.is_local:
            return
        network = self.network
        if network.sources and not session.remote.call(CanReach(network)):
            session.remote.say(text("this host has no route to the files, so ", CONTROLLER, " fetches them"))
            session.fetch_on_the_controller()

    def gather(self, files: Iterable[LockedFile]) -> list[LockedFile]:
        """Return those of the files that the controller must send, once its own cache has them."""
        to_send = [file for file in files if not self.is_within_reach(file)]
        fill_cache(to_send, self._request, self._session.sources, self._session.remote.say)
        return to_send

    def fetch(self, files: list[LockedFile]) -> None:
        """Work until the host's cache has these files, and has checked them."""
        seconds = FIRST_SLICE_SECONDS
        while lacking := self._unfinished_of(files):
            to_send = self.gather(lacking)
            if not self._session.remote.shares_cache:
                self._send(to_send, files)
            fetched = [file for file in lacking if file.sha256 in self.to_fetch and file not in to_send]
            if fetched:
                self.say("fetching", fetched)
            self._fetch_for(seconds, files)
            seconds = min(2 * seconds, LONGEST_SLICE_SECONDS)

    def is_within_reach(self, file: LockedFile) -> bool:
        """Return whether the host has a file, or can fetch it."""
        return self.transfers[file.sha256].received >= file.size or not self._is_sent(file)

    def update(self, transfers: Transfers, files: Iterable[LockedFile]) -> None:
        """Record the host's work on these files. A cached one that has failed its check must be fetched after all."""
        self.transfers = transfers
        self.to_fetch.update(file.sha256 for file in files if transfers[file.sha256].received < file.size)

    def _unfinished_of(self, files: list[LockedFile]) -> list[LockedFile]:
        return [file for file in self.unfinished if file in files]

    def _send(self, to_send: list[LockedFile], wanted: list[LockedFile]) -> None:
        for chunk in chunks({file: self.transfers[file.sha256].received for file in to_send}):
            self.say("sending", self._unfinished_of(wanted))
            upload(self._session, chunk, self._install)
            for piece in chunk:
                self.transfers[piece.file.sha256] = Transfer(received=piece.end, done=piece.end == piece.file.size)

    def _fetch_for(self, seconds: float, wanted: list[LockedFile]) -> None:
        """Have the host fetch and check the wanted files for a while."""
        files = self._unfinished_of(wanted)
        if not files:
            return
        later = tuple(file for file in self.unfinished if file not in wanted and not self.transfers[file.sha256].url)
        operation = Fetch(
            install=self._install,
            files=tuple(files),
            later=later,
            transfers=self.transfers,
            network=self.network,
            seconds=seconds,
        )
        self.update(self._session.remote.call(operation), files)

    def _progress(self) -> str:
        sizes = {file.sha256: file.size for file in self._files if file.sha256 in self.to_fetch}
        total = sum(sizes.values())
        if not total:
            return ""
        received = sum(self.transfers[digest].received for digest in sizes)
        return f"fetched {human_size(received)} of {human_size(total)} ({100 * received // total}%)"

    def _names(self, files: Sequence[LockedFile]) -> str:
        """Return the names of the largest few files, each with how much of it has come."""
        names = []
        for file in sorted(files, key=lambda file: -file.size)[:NAMES_SHOWN]:
            transfer = self.transfers[file.sha256]
            share = f" ({100 * transfer.received // file.size}%)" if transfer.received and not transfer.done else ""
            names.append(f"{file.name} {file.version}{share}")
        return first_few(names, NAMES_SHOWN, len(files))

    def _is_sent(self, file: LockedFile) -> bool:
        return is_sent(file, self._session.sources)


def chunks(received: dict[LockedFile, int]) -> Iterator[list[Piece]]:
    """Split what a host lacks into uploads, given how much of each file it has.

    Small files travel together, and a large one can resume.
    """
    chunk: list[Piece] = []
    room = CHUNK_BYTES
    for file, start in received.items():
        while start < file.size:
            end = min(file.size, start + room)
            chunk.append(Piece(file, start, end))
            room -= end - start
            start = end
            if not room:
                yield chunk
                chunk = []
                room = CHUNK_BYTES
    if chunk:
        yield chunk


def upload(session: Session, chunk: list[Piece], install: str | None = None) -> None:
    """Send pieces of files from the controller's cache to the host's, as one file, by `AddToCache`."""
    path = session.scratch / f"{chunk[0].file.sha256}.{chunk[0].start}"
    with explained_os_errors(TEMPORARY_DIRECTORY), path.open("wb") as packed:
        for piece in chunk:
            with session.sources.cache.path(piece.file).open("rb") as stream:
                stream.seek(piece.start)
                while block := stream.read(min(BLOCK, piece.end - stream.tell())):
                    packed.write(block)
    session.remote.call(AddToCache(tuple(chunk), session.remote.upload(path), install))
    path.unlink()
