"""One box: a cold install beside uv's and pip's, small changes beside one import, and the import itself."""

from __future__ import annotations

import itertools
import shutil
import sys
from functools import partial
from pathlib import Path

from benchmarks.sampling import sampling_disk, sampling_memory
from benchmarks.timing import RELEASE, UV, in_turns, output, playbook, seconds, show, tfrig
from plugins.module_utils.store.space import size_of
from plugins.plugin_utils.lockfile.text import read_lock

IMPORT_ROUNDS = 30
FOR_CUDA = ("install", RELEASE, "--accelerator=cuda")
SMALL_PACKAGES = ("tqdm", "tabulate", "tomli-w", "humanize", "iniconfig")


def import_in(environment: Path) -> list[str]:
    """Return the command that imports TensorFlow in an environment."""
    return [str(environment / "bin/python"), "-c", "import tensorflow"]


def cold_install(work: Path, rounds: int) -> None:
    """Time a cold install by the command beside uv. Memory and disk are sampled in one more, which is not timed."""
    fresh = work / "fresh"
    venv, pins = _first_install(tfrig(work, *FOR_CUDA), work)
    uv = [*UV, "pip", "install", f"--cache-dir={fresh / 'cache'}", "--compile-bytecode", f"--python={fresh}", *pins]
    ours = partial(_afresh, fresh, tfrig(fresh, *FOR_CUDA))
    theirs = partial(_afresh, fresh, [*venv, str(fresh)], uv, import_in(fresh))
    in_turns("Cold tfrig install beside uv and one import", rounds, ours, theirs)


def cold_playbook(work: Path, rounds: int) -> None:
    """Time a cold install by the playbook beside pip. Memory and disk are sampled in one more, which is not timed."""

    def play(place: Path) -> list[str]:
        return playbook("gpu_box.yml", place, root=place / "root", tensorflow=RELEASE, accelerator="cuda")

    fresh = work / "fresh"
    venv, pins = _first_install(play(work), work)
    pip = [sys.executable, "-m", "pip", "--python", str(fresh / "bin/python"), "install", "--no-cache-dir", *pins]
    theirs = partial(_afresh, fresh, [*venv, str(fresh)], pip)
    in_turns("Cold gpu_box.yml beside pip", rounds, partial(_afresh, fresh, play(fresh)), theirs)


def _first_install(command: list[str], work: Path) -> tuple[list[str], list[str]]:
    """Install, and print the peaks. Return for uv and pip the command that makes a venv, and the lock's versions."""
    peaks: list[float] = []
    with sampling_memory(peaks), sampling_disk(work.parent) as used:
        output(command)
    show("Peak disk beside the finished environment", [max(used) / 1e9], [size_of([work / "root"]) / 1e9], "GB")
    print(f"Peak memory: {peaks[0]:.0f} MB")
    lock = read_lock(next(path for place in ("project/locks", "locks") for path in (work / place).glob("*.txt")))
    python = next(work.glob(f"root/store/*-python-*/bin/python{lock.stack.python}"))
    for unused in (work / "cache", work / "root/generations", *work.glob("root/store/*-nvidia-*")):
        shutil.rmtree(unused)
    pins = [f"{file.name}=={file.version}" for file in lock.files if file.is_python and file.component != "installer"]
    return [str(python), "-m", "venv", "--without-pip"], pins


def _afresh(directory: Path, *commands: list[str]) -> float:
    shutil.rmtree(directory, ignore_errors=True)
    return seconds(*commands)


def changes(work: Path, _rounds: int) -> None:
    """Time a second environment of one lock, and the adding of a small package, beside one import of TensorFlow."""
    output(tfrig(work, *FOR_CUDA))
    one_import = partial(seconds, import_in(work / "project/.venv"))
    numbers = itertools.count()
    one_import()

    def second() -> float:
        copy = f"copy-{next(numbers)}"
        shutil.copytree(work / "project", work / copy, ignore=shutil.ignore_patterns(".venv"))
        return seconds(tfrig(work, "install", project=copy))

    rounds = len(SMALL_PACKAGES)
    packages = iter(SMALL_PACKAGES)
    in_turns("A second environment beside one import", rounds, second, one_import)
    in_turns("tfrig add beside one import", rounds, lambda: seconds(tfrig(work, "add", next(packages))), one_import)


def importing(work: Path, _rounds: int) -> None:
    """Time the import of TensorFlow through the launcher, beside the same packages in a plain venv."""
    output(playbook("gpu_box.yml", work, root=work / "root", tensorflow=RELEASE, accelerator="cpu"))
    ours = work / "root/envs/default"
    plain = work / "plain"
    packages = [f"{name}=={version}" for name, version in read_lock(next(work.glob("locks/*.txt"))).packages.items()]
    output([str((ours / "libexec/python").resolve()), "-m", "venv", "--without-pip", str(plain)])
    uv = [*UV, "pip", "install", "--no-cache", "--compile-bytecode", f"--python={plain}"]
    output([*uv, "--no-deps", *packages])

    def timed(environment: Path) -> float:
        return seconds(import_in(environment))

    for environment in (ours, plain):  # Both start with their files in memory.
        timed(environment)
    in_turns("Import beside a plain venv", IMPORT_ROUNDS, lambda: timed(ours), lambda: timed(plain))
