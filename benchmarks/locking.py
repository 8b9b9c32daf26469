"""`tfrig lock` with empty caches, beside `uv pip compile --generate-hashes` that is told the right Python."""

import hashlib
import shutil
import subprocess
import sys
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.sampling import sampling_memory
from benchmarks.timing import UV, in_turns, tfrig

ROUNDS = 5
LOCAL_PACKAGES = 1000
#: Serves the directory that it is given, and prints its port. The usual queue of five would drop uv's connections.
SERVER = """
import functools, http.server, sys
http.server.ThreadingHTTPServer.request_queue_size = 256
handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=sys.argv[1])
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
print(server.server_port)
server.serve_forever()
"""


class Case(NamedTuple):
    """A requirements file, and the Python for which it resolves, or was written."""

    lines: tuple[str, ...]
    python: str
    resolves: bool = True
    rounds: int = ROUNDS


CASES = {
    "2.15 and five usual packages": Case(
        ("tensorflow==2.15.*", "pandas", "scikit-learn", "matplotlib", "pillow", "tqdm"), "3.11"
    ),
    "spleeter": Case(("spleeter",), "3.11", rounds=3),
    "tflite-model-maker": Case(("tflite-model-maker",), "3.9", rounds=2),
    "a conflict of 2019": Case(
        ("tensorflow==1.14.0", "keras==2.2.4", "numpy==1.13.3", "pandas==0.25.0", "scipy==1.2.1"), "3.7", False, 3
    ),
}


def locking(work: Path, _rounds: int) -> None:
    """Time the lock of each case from the real registries."""
    for title, case in CASES.items():
        _compare(title, case, work)


def large_lock(work: Path, _rounds: int) -> None:
    """Time the lock of a thousand packages from an index on loopback, and sample its memory."""
    names = [f"acme-part{number}" for number in range(LOCAL_PACKAGES)]
    with _local_index(work / "index", names) as url:
        case = Case((f"--extra-index-url {url}", "tensorflow==2.15.*", *names), "3.11", rounds=3)
        _compare(f"{LOCAL_PACKAGES} packages of a local index", case, work)
        peaks: list[float] = []
        with sampling_memory(peaks):
            _cold(case, work, tfrig(work / "cold", "lock", "--gpu=none"))
    print(f"Peak memory of that lock: {peaks[0]:.0f} MB")


def _compare(title: str, case: Case, work: Path) -> None:
    cold = work / "cold"
    uv = [
        *UV,
        "pip",
        "compile",
        "--generate-hashes",
        f"--python-version={case.python}",
        f"--cache-dir={cold / 'cache'}",
    ]
    ours = partial(_cold, case, work, tfrig(cold, "lock", "--gpu=none"))
    theirs = partial(_cold, case, work, [*uv, str(cold / "project/requirements.txt")])
    in_turns(f"Lock of {title}", case.rounds, ours, theirs)


def _cold(case: Case, work: Path, command: list[str]) -> float:
    """Run a command on a new project with an empty cache, and return how long it took."""
    shutil.rmtree(work / "cold", ignore_errors=True)
    (work / "cold/project").mkdir(parents=True)
    (work / "cold/project/requirements.txt").write_text("\n".join(case.lines))
    started = time.perf_counter()
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - started
    if bool(result.returncode) == case.resolves:
        sys.exit(f"{' '.join(command)} has not ended as it should:\n{result.stderr}")
    return seconds


@contextmanager
def _local_index(directory: Path, names: list[str]) -> Iterator[str]:
    """Serve an index in which each package needs the one with half of its number. Yield its URL."""
    for number, name in enumerate(names):
        stem = f"{name.replace('-', '_')}-1.0"
        path = directory / name / f"{stem}-py3-none-any.whl"
        path.parent.mkdir(parents=True)
        needs = f"Requires-Dist: {names[number // 2]}\n" if number else ""
        with zipfile.ZipFile(path, "w") as wheel:
            wheel.writestr(f"{stem}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n{needs}")
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        path.with_name("index.html").write_text(f'<a href="{path.name}#sha256={digest}">{path.name}</a>')
    command = [sys.executable, "-u", "-c", SERVER, str(directory)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield f"http://127.0.0.1:{next(iter(server.stdout or ())).strip()}"
        finally:
            server.kill()
