"""Which generations and store entries this host's processes are using."""

from __future__ import annotations

import contextlib
import fcntl
import os
import re
from pathlib import Path

from .root import Root


def users(root: Root) -> dict[Path, list[str]]:
    """A directory -> the processes that name it, as `PID (name)`. Without root, others' show only their command."""
    pattern = re.compile(re.escape(os.fsencode(root.path)) + rb"/(?:generations/[\w.-]+/\d+|store/[\w.+!~-]+)")
    found: dict[Path, list[str]] = {}
    for process in Path("/proc").glob("[0-9]*"):
        if int(process.name) != os.getpid():
            for directory in set(pattern.findall(_traces(process))):
                name = _read(process / "comm").decode(errors="replace").strip()
                found.setdefault(Path(os.fsdecode(directory)), []).append(f"{process.name} ({name})")
    return found


def _traces(process: Path) -> bytes:
    traces = [_read(process / name) for name in ("cmdline", "environ", "maps")]
    links = [process / "cwd", process / "exe"]
    with contextlib.suppress(OSError):
        links += (process / "fd").iterdir()
    for link in links:
        with contextlib.suppress(OSError):
            traces.append(os.fsencode(os.readlink(link)))
    return b"\0".join(traces)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def is_held(path: Path) -> bool:
    """Whether a process has locked the file, as each Python of a generation does. This also sees into containers."""
    try:
        with path.open("r+b" if os.access(path, os.W_OK) else "rb") as stream:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        pass
    return False
