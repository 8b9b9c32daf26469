"""What a generation holds for pip: the guard, tfrig-venv, and the limits that pip keeps to in such a venv."""

from __future__ import annotations

import re
from email.parser import BytesHeaderParser

from ..common.components import GPU_COMPONENTS
from ..common.lock import Lock
from . import launcher
from .link_tree import Tree

#: A project that asks for any of these is content with the environment's TensorFlow.
ALIASES = ("tensorflow", "tensorflow-cpu", "tensorflow-gpu")
#: Requirements that cannot be constraints, or that the plan has answered in its own way.
FOREIGN = re.compile(r"\[|^(nvidia[-_]|tensorrt|rocm)")


def without_bytecode(statements: str) -> str:
    """Return the line of a .pth file that runs these statements, and writes no bytecode into the generation."""
    before = "import sys; was = sys.dont_write_bytecode; sys.dont_write_bytecode = True"
    return f"{before}; {statements}; sys.dont_write_bytecode = was\n"


def add_programs(tree: Tree, programs: dict[str, str]) -> None:
    """Add the start-up hook, the guarded pip and tfrig-venv. They come first, so that no package takes their names."""
    tree.write(f"{tree.packages}/00-tfrig.pth", without_bytecode("import _tfrig_start").encode())
    tree.write(f"{tree.packages}/_tfrig_start.py", programs["start.py"].encode())
    tree.write(f"{tree.packages}/_tfrig_cores.py", programs["cores.py"].encode())
    tree.write(f"{tree.packages}/_tfrig_embedded.py", programs["embedded.py"].encode())
    tree.write(f"{tree.packages}/pip/__main__.py", programs["guarded_pip.py"].encode())
    tree.write("bin/tfrig-venv", launcher.shebang(tree.directory) + programs["make_venv.py"].encode(), executable=True)
    tree.write("bin/pip", launcher.module(tree.directory, "pip").encode(), executable=True)
    tree.symlink("bin/pip3", "pip")


def add_limits(tree: Tree, lock: Lock) -> None:
    """Write the constraints for pip in a venv, and metadata that shows TensorFlow as installed under its aliases."""
    constraints = "".join(f"{line}\n" for line in _constraints(tree, lock))
    tree.write("share/tfrig/constraints.txt", constraints.encode())
    version = lock.stack.tensorflow
    for name in ALIASES:
        if name != lock.stack.package:
            directory = f"share/tfrig/provided/{name.replace('-', '_')}-{version}.dist-info"
            tree.write(f"{directory}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n".encode())


def _constraints(tree: Tree, lock: Lock) -> list[str]:
    """Return pins of TensorFlow and its GPU libraries, the lock's bounds, and the wheel's own requirements."""
    wheel = next(file for file in lock.files if file.name == lock.stack.package)
    versions = dict.fromkeys(ALIASES, lock.stack.tensorflow)
    versions[wheel.name] = wheel.version
    lines = [f"{name}=={version}" for name, version in sorted(versions.items())]
    gpu_wheels = [file for file in lock.files if file.is_python and file.component in GPU_COMPONENTS]
    lines += [f"{file.name}=={file.version}" for file in gpu_wheels]
    lines += lock.runtime.bounds
    metadata = next((tree.directory / tree.packages).glob(f"{wheel.name.replace('-', '_')}-*.dist-info/METADATA"))
    requirements = BytesHeaderParser().parsebytes(metadata.read_bytes()).get_all("Requires-Dist", [])
    lines += [line for line in requirements if "extra" not in line.partition(";")[2] and not FOREIGN.search(line)]
    overridden = {_name_in(line) for line in lock.request.get("overrides", ())} - set(ALIASES)
    return [line for line in lines if _name_in(line) not in overridden]


def _name_in(line: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", line)[0]).lower()
