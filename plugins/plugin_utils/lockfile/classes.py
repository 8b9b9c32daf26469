"""The hardware class that each host had when it last used a lock. A run contacts only some of an inventory's hosts."""

import contextlib
from pathlib import Path

from ...module_utils.common.fs import digest_of, read_text, write_atomically


class HostClasses:
    """Remembers, in the controller's cache, the class of each host that has used an environment's locks."""

    def __init__(self, cache_dir: Path, lock_dir: Path, environment: str) -> None:
        self._directory = cache_dir / "classes" / digest_of([str(lock_dir), environment])

    def note(self, host: str, hardware_class: str) -> None:
        """Record a host's class. A cache that cannot be written is no reason to fail."""
        if read_text(self._directory / digest_of(host)) != hardware_class:
            with contextlib.suppress(OSError):
                self._directory.mkdir(parents=True, exist_ok=True)
                write_atomically(self._directory / digest_of(host), hardware_class)

    def may_be(self, host: str, hardware_class: str) -> bool:
        """Return whether a host was last seen with this class, or has never been seen."""
        return read_text(self._directory / digest_of(host)) in ("", hardware_class)
