"""Debian's own archive, for the tests: a real signed repository, and the real library of the NVIDIA driver."""

from __future__ import annotations

import subprocess
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

from plugins.module_utils.common.fs import locked
from plugins.module_utils.common.lock import LockedFile
from plugins.module_utils.store import archives
from plugins.plugin_utils.catalog.loader import Repository
from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.sources.apt import AptRepository
from plugins.plugin_utils.sources.clients import Sources
from tools import docker
from tools.bootstrap import VENV

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
#: Debian 12's archive key. The repository stands in for NVIDIA's, under that source's name.
NON_FREE = Repository(
    "nvidia", "", f"catalog:{KEYRING}", ("B8B80B5B623EAB6AD8775C45B7C5D7D6350947F8",), docker.SUITE, "non-free"
)
TENSORFLOW_SOURCE = (
    "pool/main/t/tensorflow/tensorflow_2.14.1+dfsg.orig.tar.xz",
    55936404,
    "9dfff0627def4e999f66a80d0fb57fd0651d12d525dcd67d6c24f1e9bca72b93",
)


@cache
def url() -> str:
    """Return the URL of the mirror that debootstrap chose for the test image."""
    command = ["docker", "run", "--rm", docker.environment()[docker.IMAGE_VARIABLE], "cat", "/etc/apt/sources.list"]
    return subprocess.check_output(command, text=True).split()[1]


def unpacked(package: str, area: str = "non-free") -> Path:
    """Return a directory with a package's files. It is kept in .venv."""
    target = VENV / "debian" / package
    with locked(VENV / "debian.lock"), tempfile.TemporaryDirectory(dir=VENV) as name:
        if not target.exists():
            directory = Path(name)
            variables = {"tfrig_mirrors": {"nvidia": url()}, "tfrig_cache_dir": name}
            sources = Sources(parse_settings(variables, None, local=True), directory)
            file = AptRepository(replace(NON_FREE, area=area), sources).find(package, "*", "cuda")
            sources.fetch([file])
            archives.unpack(sources.cache.path(file), file.basename, "cuda", directory / "files", directory)
            target.parent.mkdir(exist_ok=True)
            (directory / "files").rename(target)
    return target


def driver_library() -> Path:
    """Return the real libcuda.so.1, which TensorFlow 1.13 and older link. It loads on a machine with no GPU too."""
    return next(unpacked("libcuda1").rglob("libcuda.so.1")).resolve()


def tensorflow_source(directory: Path) -> Path:
    """Fetch Debian's source archive of TensorFlow 2.14.1, which lacks the files that are not free. Return its path."""
    variables = {"tfrig_mirrors": {"debian": url()}, "tfrig_cache_dir": str(directory)}
    sources = Sources(parse_settings(variables, None, local=True), directory)
    path, size, sha256 = TENSORFLOW_SOURCE
    file = LockedFile("tensorflow", "2.14.1", "", "debian", path, size, sha256)
    sources.fetch([file])
    return sources.cache.path(file)
