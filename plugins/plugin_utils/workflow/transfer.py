"""Gets files into a host's cache: the host fetches them, or the controller uploads its own copies."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ...module_utils.common.formatting import first_few, human_size
from ...module_utils.common.fs import explained_os_errors
from ...module_utils.common.lock import ORDER, LockedFile
from ...module_utils.net.cache import BLOCK, Transfer
from ...module_utils.net.client import Network
from ...module_utils.ops.install import AddToCache, Fetch, Piece, Transfers
from ..config.request import Request
from ..sources.fetch import fill_cache, is_sent
from .results import Installing
from .session import Session

#: The fetcher reports back after this long: soon at first, then less often, since each call reconnects.
FIRST_SLICE_SECONDS, LONGEST_SLICE_SECONDS = 3.0, 10.0
#: Each upload costs several round trips, and this much of the controller's disk for each fork.
CHUNK_BYTES = 200_000_000
NAMES_SHOWN = 3


class Downloads:
    """The files that an environment lacks, within one stage."""

    def __init__(self, session: Session, env: Installing, request: Request) -> None:
        self._session, self._request = session, request
        self.transfers = {digest: replace(transfer) for digest, transfer in env.transfers.items()}
        self.downloads = set(env.downloads)
        files = sorted(env.locked.lock.files, key=lambda file: (ORDER.index(file.component), -file.size))
        self._files = [file for file in files if file.sha256 in self.transfers]

    @property
    def unfinished(self) -> tuple[LockedFile, ...]:
        return tuple(file for file in self._files if not self.transfers[file.sha256].done)

    @property
    def network(self) -> Network:
        """Cached files are only checked, which needs no URL."""
        fetched = (file for file in self.unfinished if file.sha256 in self.downloads and not self._is_sent(file))
        return self._session.sources.network({file.source for file in fetched})

    @property
    def progress(self) -> str:
        sizes = {file.sha256: file.size for file in self._files if file.sha256 in self.downloads}
        total, received = sum(sizes.values()), sum(self.transfers[digest].received for digest in sizes)
        return f"; fetched {human_size(received)} of {human_size(total)} ({100 * received // total}%)" if total else ""

    def named(self, files: Sequence[LockedFile]) -> str:
        """The largest few, each with how far it is."""
        names = []
        for file in sorted(files, key=lambda file: -file.size)[:NAMES_SHOWN]:
            transfer = self.transfers[file.sha256]
            share = f" ({100 * transfer.received // file.size}%)" if transfer.received and not transfer.done else ""
            names.append(f"{file.name} {file.version}{share}")
        return first_few(names, NAMES_SHOWN, len(files))

    def gather(self, files: Iterable[LockedFile]) -> list[LockedFile]:
        """Those that the controller must send, once its own cache has them."""
        sent = [file for file in files if self._is_sent(file) and self.transfers[file.sha256].received < file.size]
        fill_cache(sent, self._request, self._session.sources, self._session.remote.say)
        return sent

    def fetch(self, files: list[LockedFile]) -> None:
        """Until the host's cache has `files`, and has checked them."""
        remote, seconds = self._session.remote, FIRST_SLICE_SECONDS
        while now := [file for file in self.unfinished if file in files]:
            sent = self.gather(now)
            for chunk in chunks(
                {file: self.transfers[file.sha256].received for file in sent if not remote.shares_cache}
            ):
                remote.say(f"sending {self.named([x for x in self.unfinished if x in files])}{self.progress}")
                upload(self._session, chunk)
                for piece in chunk:
                    self.transfers[piece.file.sha256] = Transfer(received=piece.end, done=piece.end == piece.file.size)
            if fetched := [file for file in now if file.sha256 in self.downloads and file not in sent]:
                remote.say(f"fetching {self.named(fetched)}{self.progress}")
            if now := [file for file in self.unfinished if file in files]:
                later = tuple(x for x in self.unfinished if x not in files and not self.transfers[x.sha256].url)
                self.advanced(remote.call(Fetch(tuple(now), later, self.transfers, self.network, seconds)), now)
            seconds = min(2 * seconds, LONGEST_SLICE_SECONDS)

    def is_within_reach(self, file: LockedFile) -> bool:
        """Whether the host has it, or can fetch it."""
        return self.transfers[file.sha256].received == file.size or not self._is_sent(file)

    def advanced(self, transfers: Transfers, files: Iterable[LockedFile]) -> None:
        """The host has worked on `files`. A cached one that failed its check has to be fetched after all."""
        self.transfers = transfers
        self.downloads.update(file.sha256 for file in files if transfers[file.sha256].received < file.size)

    def _is_sent(self, file: LockedFile) -> bool:
        return is_sent(file, self._session.sources)


def chunks(received: dict[LockedFile, int]) -> Iterator[list[Piece]]:
    """Small files travel together, and a large one can resume. `received` is how much of each the host has."""
    chunk, room = [], CHUNK_BYTES
    for file, start in received.items():
        while start < file.size:
            chunk.append(Piece(file, start, min(file.size, start + room)))
            room, start = room - (chunk[-1].end - start), chunk[-1].end
            if not room:
                yield chunk
                chunk, room = [], CHUNK_BYTES
    if chunk:
        yield chunk


def upload(session: Session, chunk: list[Piece]) -> None:
    path = session.scratch / f"{chunk[0].file.sha256}.{chunk[0].start}"
    with explained_os_errors("Ansible's local_tmp"), path.open("wb") as packed:
        for piece in chunk:
            with session.sources.cache.path(piece.file).open("rb") as stream:
                stream.seek(piece.start)
                while block := stream.read(min(BLOCK, piece.end - stream.tell())):
                    packed.write(block)
    session.remote.call(AddToCache(tuple(chunk), session.remote.upload(path)))
    path.unlink()
