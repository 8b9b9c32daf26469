"""What a generation shows of the user's conda packages: their programs on PATH, and their libraries to its Python."""

from __future__ import annotations

import re
from pathlib import Path
from shlex import quote

from ..common.fs import read_json
from ..common.lock import CONDA_PACKAGES, Lock
from ..store.conda_prefix import PROGRAMS
from . import launcher
from .link_tree import Tree

PREFIX = f"opt/{CONDA_PACKAGES}"
LIBRARY = re.compile(rf"{PREFIX}/lib/(lib[^/]+\.so(\.\d+)*)")
ACTIVATION = re.compile(rf"{PREFIX}/etc/conda/activate\.d/[^/]+\.sh")
#: These must be the stack's own or the host's, since they belong to the GPUs, the network's cards, MPI or Python.
NEVER_SHOWN = re.compile(
    r"lib(cuda|cu(blas|dnn|fft|rand|solver|sparse|pti)|nv(idia|rtc|Jit|infer|Tools|shmem)|nccl|OpenCL|amdhip|hsa|hip|roc"
    r"|ibverbs|rdmacm|mlx|efa|fabric|uc[mpst]\b|mpi\b|pmix|python3).*"
)
#: ROCm links these, and must get the copies that it was made for.
OF_ROCM = re.compile(r"lib(drm|numa|elf).*")
#: A program gets the variables that its packages set in conda. Their other programs come last, behind the host's.
PROGRAM = """\
#!/bin/bash
{certificates}
CONDA_PREFIX={prefix}
{activation}
export PATH="$PATH":{prefix}/bin
exec {prefix}/bin/{name} "$@"
"""


def add_conda_packages(tree: Tree, paths: list[str], lock: Lock) -> None:
    """Put the programs of the packages that were asked for into bin/, and all libraries into `native`.

    The programs of their dependencies stay off PATH, where they would hide the host's own git, ssh or curl.
    """
    if not paths:
        return
    prefix = tree.directory / PREFIX
    activation = [
        f". {quote(str(tree.directory / path))} >/dev/null </dev/null"
        for path in sorted(paths)
        if ACTIVATION.fullmatch(path)
    ]
    listed = read_json(prefix / PROGRAMS)
    for name in sorted({name for package in lock.runtime.programs for name in listed[package]}):
        tree.write(f"bin/{name}", _program(prefix, name, activation).encode(), executable=True)
    for found in filter(None, map(LIBRARY.fullmatch, paths)):
        is_rocms = lock.stack.accelerator == "rocm" and OF_ROCM.fullmatch(found[1])
        if not (NEVER_SHOWN.fullmatch(found[1]) or is_rocms):
            tree.alias(f"{launcher.NATIVE_DIR}/{found[1]}", found[0])


def _program(prefix: Path, name: str, activation: list[str]) -> str:
    return PROGRAM.format(
        certificates=launcher.CERTIFICATES,
        prefix=quote(str(prefix)),
        activation="\n".join(activation),
        name=quote(name),
    )
