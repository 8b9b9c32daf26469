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

from ..common.data import Data, field
from ..common.errors import TfrigError, not_none
from ..common.formatting import human_size, last_lines
from ..common.fs import nearest_existing, read_json, read_text, remove, sha256_of, write_atomically
from ..common.redaction import redact
from ..common.text import PerAdapter, Set, Setting, text
from ..net.cache import Cache
from ..net.client import CA_VARIABLES
from ..store.build_files import is_running, remove_build_files
from .base import Host, Operation

PROGRESS = re.compile(r"\[([\d,]+) / ([\d,]+)\]|^== (.*)", re.MULTILINE)
#: Bazel's or Python's first error, and the compiler's own line after it, which says more.
ERROR = re.compile(
    r"^(ERROR: .*|\w*Error: .*)(?:(?:\n.*){0,30}?\n(.*(?:\berror: |: (?:command )?not found|No such file).*))?",
    re.MULTILINE,
)
#: The only variables of this process that a build gets.
INHERITED = (*CA_VARIABLES, "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")
GB = 10**9


class BuildState(Data):
    """How far a build has come."""

    #: `idle`, `running`, `done` or `failed`.
    state: str
    #: How far it is, or its first error.
    detail: str = ""
    #: The wheel, or the log of a failure.
    path: str = ""
    sha256: str = ""
    #: For an idle one, the limits that this machine gives it.
    jobs: int = 0
    megabytes: int = 0


class PrepareBuild(Operation[BuildState]):
    """Find a build that is running or done. Otherwise, refuse an unfit builder, or reply with a new build's limits."""

    name: str
    #: What a build needs, in GB: `memory`, `memory_for_a_job` and `disk`.
    needs: dict[str, int]
    jobs: int | None
    #: Programs that TensorFlow's source runs by their path.
    programs: tuple[str, ...]

    def run(self, host: Host) -> BuildState:
        directory = host.root.builds / self.name
        needs = self.needs
        found = WatchBuild(self.name, seconds=0).run(host)
        if found.state in ("running", "done"):
            return found
        host.root.check_writable()
        if missing := [path for path in self.programs if not os.path.exists(path)]:
            message = f"TensorFlow's build for CUDA runs {', '.join(missing)}, which the builder lacks."
            raise TfrigError("builder-unfit", message, "Run on the builder: sudo apt-get install binutils")
        memory = usable_memory()
        free = shutil.disk_usage(nearest_existing(directory)).free
        if memory < needs["memory"] * GB * 0.9 and not self.jobs:
            message = f"A build needs {needs['memory']} GB of memory, and the builder has {human_size(memory)} free."
            elsewhere = PerAdapter(
                playbook=text("Name a larger one in ", Setting("builder")),
                command="Build on another host, with -i and --set builder=HOST",
            )
            raise TfrigError("builder-unfit", message, text(elsewhere, ", or ", Set("build_jobs", 1), "."))
        if free < needs["disk"] * GB and not directory.exists():
            message = f"A build needs {needs['disk']} GB in {host.root.path}, which has {human_size(free)} free."
            elsewhere = PerAdapter(playbook=text(", name a ", Setting("builder")), command="")
            fix = text("Free some", elsewhere, ", or lower ", Setting("build_disk"), ".")
            raise TfrigError("disk-too-small", message, fix)
        cores = len(os.sched_getaffinity(0))
        jobs_in_memory = memory // (needs["memory_for_a_job"] * GB)
        fitting = max(1, min(cores, jobs_in_memory))
        return BuildState("idle", jobs=self.jobs or fitting, megabytes=memory * 3 // 4 // 10**6)


class StartBuild(Operation[None]):
    """Start a build in a process of its own, unless it is running already."""

    name: str
    #: The source of build.py and of the files beside it, by name.
    programs: dict[str, str]
    #: What build.py reads from its input.
    job: dict[str, object] = field(repr=False)
    #: The environment and generation that hold the build's tools.
    environment: str
    generation: int
    #: The environment and generation whose TensorFlow the rehearsal uses.
    reference: tuple[str, ...]

    def run(self, host: Host) -> None:
        directory = host.root.builds / self.name
        directory.mkdir(parents=True, exist_ok=True)
        with (directory / "running").open("a") as running:
            try:
                fcntl.flock(running, fcntl.LOCK_EX | fcntl.LOCK_NB)  # The build inherits it.
            except BlockingIOError:
                return
            tools = host.root.generations(self.environment) / str(self.generation)
            reference = host.root.generations(self.reference[0]) / self.reference[1] if self.reference else None
            job = {
                **self.job,
                "tools": tools,
                "files": Cache(host.cache_dir).directory,
                "own_cache": host.root.builds / "cache",
                "reference": reference,
            }
            for name, source in self.programs.items():
                write_atomically(directory / name, source)
            remove(directory / "result.json")
            (directory / "log").touch(0o600)  # Bazel may repeat the URL of its cache, password and all.
            with (directory / "log").open("wb") as log:
                process = subprocess.Popen(
                    [str(tools / "bin/python"), "-u", "-B", "build.py"],
                    cwd=directory,
                    env={name: os.environ[name] for name in INHERITED if name in os.environ},
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    pass_fds=[running.fileno()],
                    start_new_session=True,
                )
            with not_none(process.stdin) as pipe:
                pipe.write(json.dumps(job, default=str).encode())


class WatchBuild(Operation[BuildState]):
    """Wait up to `seconds` for a build to end."""

    name: str
    seconds: float

    def run(self, host: Host) -> BuildState:
        directory = host.root.builds / self.name
        deadline = time.monotonic() + self.seconds
        while is_running(directory):
            if time.monotonic() >= deadline:
                return BuildState("running", _progress(directory / "log"))
            time.sleep(0.5)
        result = read_json(directory / "result.json")
        if result and os.path.isfile(result["wheel"]):
            return BuildState("done", path=result["wheel"], sha256=sha256_of(result["wheel"]))
        return BuildState("failed", detail=first_error(read_text(directory / "log")), path=str(directory / "log"))


class ClearBuild(Operation[None]):
    """Remove all files of a build but its log."""

    name: str

    def run(self, host: Host) -> None:
        for path in (host.root.builds / self.name).iterdir():
            if path.name != "log":
                remove_build_files(path)


def _progress(path: Path) -> str:
    """Return the last step or count of actions in a build's log."""
    with path.open("rb") as log:
        log.seek(max(0, path.stat().st_size - 200_000))
        marks = PROGRESS.findall(log.read().decode(errors="replace"))
    if not marks:
        return "at work"
    done, total, step = marks[-1]
    return str(step or f"{done} of the {total} actions that are known so far")


def first_error(log: str) -> str:
    """Return the lines of a failed build's log that tell why, without secrets."""
    found = ERROR.search(log)
    quoted = " | ".join(line.strip()[:400] for line in found.groups() if line) if found else last_lines(log, 3)[-800:]
    if not re.search(r"^== failed", log, re.MULTILINE):
        quoted = f"it was killed, or the builder was restarted. {quoted}"
    return redact(quoted)


def usable_memory(system: Path = Path("/")) -> int:
    """Return the bytes of memory that are free now, within the limit of a container."""
    found = re.search(r"MemAvailable: *(\d+)", read_text(system / "proc/meminfo"))
    memory = int(found[1]) * 1024 if found else 0
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        limit = read_text(system / "sys/fs/cgroup" / name)
        if limit.isdigit():
            memory = min(memory, int(limit))
    return memory
