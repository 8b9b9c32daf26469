"""How far the downloads of an install on this machine are, as the disk shows it."""

from collections.abc import Iterable
from pathlib import Path

from ...module_utils.common.lock import LockedFile
from ...module_utils.net.cache import Cache
from ...module_utils.store.entries import content_id, entries_of
from ..config.settings import Settings
from ..workflow.local import local_host
from ..workflow.results import Installing


class DownloadCounter:
    """Counts the bytes of the files that these environments download."""

    def __init__(self, settings: Settings, envs: Iterable[Installing]) -> None:
        host = local_host(settings)
        #: For each file: the cache to which it comes, and the entry that shows that it has come and gone again.
        self._places: dict[LockedFile, tuple[Cache, Path]] = {}
        for env in envs:
            cache = Cache(host.cache_dir, host.incoming(content_id(env.lock)))
            for entry in entries_of(env.lock):
                for file in entry.files:
                    if file.sha256 in env.downloads:
                        self._places.setdefault(file, (cache, host.store.path(entry)))

    def __call__(self) -> tuple[int, int]:
        """Return how many bytes have come, and how many there are in all."""
        return sum(map(self._received, self._places)), sum(file.size for file in self._places)

    def _received(self, file: LockedFile) -> int:
        cache, entry = self._places[file]
        return cache.progress(file) or (file.size if entry.exists() else 0)
