"""One box: a cold install beside pip's, and the import beside a plain venv's."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path

from uv import find_uv_bin

from benchmarks.timing import RELEASE, in_turns, output, playbook, seconds
from plugins.plugin_utils.lockfile.text import read_lock

IMPORT_ROUNDS = 15


def cold_install(work: Path, rounds: int) -> None:
    def afresh(*commands: list[str]) -> float:
        shutil.rmtree(work, ignore_errors=True)
        return seconds(*commands)

    ours = playbook("gpu_box.yml", work, root=work / "root", tensorflow=RELEASE, accelerator="cuda")
    venv = [sys.executable, "-m", "venv", "--without-pip", str(work)]
    pip = [sys.executable, "-m", "pip", "--python", str(work / "bin/python"), "install", "--no-cache-dir"]
    pip.append(f"tensorflow[and-cuda]=={RELEASE}")
    in_turns("Cold install beside pip", rounds, lambda: afresh(ours), lambda: afresh(venv, pip))


def importing(work: Path, _rounds: int) -> None:
    output(playbook("gpu_box.yml", work, root=work / "root", tensorflow=RELEASE, accelerator="cpu"))
    ours, plain = work / "root/envs/default", work / "plain"
    packages = [f"{name}=={version}" for name, version in read_lock(next(work.glob("locks/*.txt"))).packages.items()]
    output([str((ours / "libexec/python").resolve()), "-m", "venv", "--without-pip", str(plain)])
    uv = [find_uv_bin(), "pip", "install", "--system-certs", "--no-cache", "--compile-bytecode", f"--python={plain}"]
    output([*uv, "--no-deps", *packages])

    def timed(environment: Path) -> float:
        return seconds([str(environment / "bin/python"), "-c", "import tensorflow"])

    timed(ours), timed(plain)  # Both start with their files in memory.
    in_turns("Import beside a plain venv", IMPORT_ROUNDS, lambda: timed(ours), lambda: timed(plain))
