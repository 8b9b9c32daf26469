"""Programs from conda-forge for the tests. They are kept in .venv."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

from plugins.module_utils.common.fs import locked
from tools.bootstrap import VENV

#: In a process of its own, since rattler's threads can crash an orderly shutdown.
INSTALL = """
import asyncio, os, sys, rattler
async def install(prefix, spec):
    records = await rattler.solve(["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect())
    cache = os.path.join(os.path.dirname(prefix), "cache")
    await rattler.install(records, prefix, cache_dir=cache, show_progress=False)
asyncio.run(install(*sys.argv[1:]))
os._exit(0)
"""


def program(name: str, version: str, package: str | None = None) -> Path:
    """Install a program unless it is there, and return its path. Give `package` if that has another name."""
    prefix = VENV / "conda" / f"{name}-{version}"
    with locked(VENV / "conda.lock"):
        if not (prefix / "bin" / name).exists():
            subprocess.run([sys.executable, "-c", INSTALL, str(prefix), f"{package or name} {version}.*"], check=True)
    return prefix / "bin" / name
