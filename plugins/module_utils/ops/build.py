"""One build's directory on a builder. The build runs on its own, so that it outlives the connection that started it."""

from __future__ import annotations

import fcntl
import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

from ..common.errors import TfrigError, known
from ..common.fs import nearest_existing, read_json, read_text, remove, sha256_of, write_atomically
from ..common.text import human_size, last_lines, redact
from ..net.cache import Cache
from ..net.client import CA_VARIABLES
from ..store.root import Root

PROGRESS = re.compile(r"\[([\d,]+) / ([\d,]+)\]|^== (.*)", re.MULTILINE)
#: A compiler's own line says more than Bazel's, which comes before it.
ERROR = re.compile(r"^(ERROR: .*|\w*Error: .*)(?:(?:\n.*){0,30}?\n(.*\berror: .*))?", re.MULTILINE)
INHERITED = (*CA_VARIABLES, "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")
GB = 10**9


class BuildJob:
    def __init__(self, root: Root, cache: Cache, name: str) -> None:
        self._root, self._cache, self.directory = root, cache, root.builds / name
        self._log, self._result = self.directory / "log", self.directory / "result.json"

    def prepare(self, needs: dict[str, int], jobs: int | None) -> dict[str, Any]:
        """Whether it is `running` or `done`. If it is `idle`, the limits that this machine gives it."""
        if (state := self.watch(0)["state"]) in ("running", "done"):
            return {"state": state}
        self._root.check_writable()
        memory, free = usable_memory(), shutil.disk_usage(nearest_existing(self.directory)).free
        if memory < needs["memory"] * GB * 0.9 and not jobs:
            message = f"A build needs {needs['memory']} GB of memory, and the builder has {human_size(memory)} free."
            raise TfrigError(
                "builder-unfit", message, "Name a larger one in tfrig_builder, or try tfrig_build_jobs: 1."
            )
        if free < needs["disk"] * GB and not self.directory.exists():
            message = f"A build needs {needs['disk']} GB in {self._root.path}, which has {human_size(free)} free."
            raise TfrigError("disk-too-small", message, "Free some, name a tfrig_builder, or lower tfrig_build_disk.")
        fitting = max(1, min(len(os.sched_getaffinity(0)), memory // (needs["memory_for_a_job"] * GB)))
        return {"state": "idle", "limits": {"jobs": jobs or fitting, "megabytes": memory * 3 // 4 // 10**6}}

    def start(self, job: dict[str, Any], program: str, environment: str, generation: int) -> dict[str, Any]:
        self.directory.mkdir(parents=True, exist_ok=True)
        with (self.directory / "running").open("a") as running:
            try:
                fcntl.flock(running, fcntl.LOCK_EX | fcntl.LOCK_NB)  # The build inherits it.
            except BlockingIOError:
                return {}
            tools = self._root.generations(environment) / str(generation)
            places = {
                "tools": str(tools),
                "files": str(self._cache.directory),
                "own_cache": str(self._root.builds / "cache"),
            }
            write_atomically(self.directory / "build.py", program)
            remove(self._result)
            self._log.touch(0o600)  # Bazel may repeat the URL of its cache, password and all.
            with self._log.open("wb") as log:
                process = subprocess.Popen(
                    [str(tools / "bin/python"), "-u", "-B", "build.py"],
                    cwd=self.directory,
                    env={name: os.environ[name] for name in INHERITED if name in os.environ},
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    pass_fds=[running.fileno()],
                    start_new_session=True,
                )
            with known(process.stdin) as pipe:
                pipe.write(json.dumps({**job, **places}).encode())
        return {}

    def watch(self, seconds: float) -> dict[str, Any]:
        deadline = time.monotonic() + seconds
        while is_running(self.directory):
            if time.monotonic() >= deadline:
                return {"state": "running", "progress": self._progress()}
            time.sleep(0.5)
        result = read_json(self._result)
        if result and os.path.isfile(result["wheel"]):
            return {"state": "done", "wheel": result["wheel"], "sha256": sha256_of(result["wheel"])}
        return {"state": "failed", "error": first_error(read_text(self._log)), "log": str(self._log)}

    def clear(self) -> dict[str, Any]:
        """The log stays."""
        for path in (path for path in self.directory.iterdir() if path != self._log):
            remove_build_files(path)
        return {}

    def _progress(self) -> str:
        with self._log.open("rb") as log:
            log.seek(max(0, self._log.stat().st_size - 200_000))
            done, total, step = (PROGRESS.findall(log.read().decode(errors="replace")) or [("", "", "at work")])[-1]
        return str(step or f"{done} of the {total} actions that are known so far")


def first_error(log: str) -> str:
    found = ERROR.search(log)
    said = " | ".join(line.strip()[:400] for line in found.groups() if line) if found else last_lines(log, 3)[-800:]
    killed = "" if re.search(r"^== failed", log, re.MULTILINE) else "it was killed, or the builder was restarted. "
    return redact(killed + said)


def is_running(directory: Path) -> bool:
    try:
        with (directory / "running").open() as running:
            fcntl.flock(running, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def remove_build_files(path: Path) -> None:
    """Bazel leaves directories that their owner may not write to."""
    for parent, directories, __ in os.walk(path) if not path.is_symlink() else ():
        for directory in (os.path.join(parent, name) for name in directories):
            if not os.path.islink(directory):
                os.chmod(directory, 0o700)
    remove(path)


def usable_memory(system: Path = Path("/")) -> int:
    """In bytes: what is free now, within the limit of a container."""
    found = re.search(r"MemAvailable: *(\d+)", read_text(system / "proc/meminfo"))
    limits = (read_text(system / "sys/fs/cgroup" / name) for name in ("memory.max", "memory/memory.limit_in_bytes"))
    return min([int(found[1]) * 1024 if found else 0, *(int(limit) for limit in limits if limit.isdigit())])
