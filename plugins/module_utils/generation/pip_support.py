"""What a generation holds for pip: the guard, tfrig-venv, and the limits that pip keeps to in such a venv."""

from __future__ import annotations

import re
from email.parser import BytesHeaderParser

from ..common.lock import Lock
from ..store.entries import GPU_COMPONENTS
from . import launcher
from .link_tree import Tree

#: A project that asks for any of these is content with the environment's TensorFlow.
ALIASES = ("tensorflow", "tensorflow-cpu", "tensorflow-gpu")
#: Requirements that cannot be constraints, or that the plan has answered in its own way.
FOREIGN = re.compile(r"\[|^(nvidia[-_]|tensorrt|rocm)")
#: It writes no bytecode for the hook, so that using a generation does not change it.
START = (
    "import sys; was = sys.dont_write_bytecode; sys.dont_write_bytecode = True; "
    "import _tfrig_start; sys.dont_write_bytecode = was\n"
)


def add_programs(tree: Tree, programs: dict[str, str]) -> None:
    """`programs` are the files of the role `activate`. They come first, so no package takes their names."""
    tree.write(f"{tree.packages}/00-tfrig.pth", START.encode())
    tree.write(f"{tree.packages}/_tfrig_start.py", programs["start.py"].encode())
    tree.write(f"{tree.packages}/_tfrig_cores.py", programs["cores.py"].encode())
    tree.write(f"{tree.packages}/pip/__main__.py", programs["guarded_pip.py"].encode())
    tree.write("bin/tfrig-venv", launcher.shebang(tree.directory) + programs["make_venv.py"].encode(), executable=True)
    tree.write("bin/pip", launcher.module(tree.directory, "pip").encode(), executable=True)
    tree.symlink("bin/pip3", "pip")


def add_limits(tree: Tree, lock: Lock) -> None:
    stack, files = lock.stack, lock.files
    wheel = next(file for file in files if file.name == stack.package)
    versions = {**dict.fromkeys(ALIASES, stack.tensorflow), wheel.name: wheel.version}
    lines = [f"{name}=={version}" for name, version in sorted(versions.items())]
    lines += [f"{f.name}=={f.version}" for f in files if f.is_python and f.component in GPU_COMPONENTS]
    lines += lock.runtime.bounds
    metadata = next(
        (tree.directory / tree.packages).glob(f"{wheel.name.replace('-', '_')}-*.dist-info/METADATA")
    ).read_bytes()
    needs = BytesHeaderParser().parsebytes(metadata).get_all("Requires-Dist", [])
    lines += [line for line in needs if "extra" not in line.partition(";")[2] and not FOREIGN.search(line)]
    tree.write("share/tfrig/constraints.txt", "".join(f"{line}\n" for line in lines).encode())
    for name in (name for name in ALIASES if name != stack.package):
        directory = f"share/tfrig/provided/{name.replace('-', '_')}-{stack.tensorflow}.dist-info"
        tree.write(
            f"{directory}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {stack.tensorflow}\n".encode()
        )
