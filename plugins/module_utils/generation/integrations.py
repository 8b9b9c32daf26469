"""How Jupyter and Lmod find an environment.

A generation holds its kernel and its modulefile, and links lead to them through ROOT/envs/NAME. So both follow every
switch, and the kernel is gone when the live generation has none.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
from pathlib import Path

from ..common.errors import TfrigError
from ..common.fs import digest_of, remove
from ..common.lock import Lock, Stack
from ..store.root import Root
from .launcher import CUDA_DIR, ROCM_DIR

KERNEL = "share/tfrig/kernel"
MODULEFILE = "share/tfrig/modulefile"
TCL_NAMES = {"whatis": "module-whatis", "prepend_path": "prepend-path"}


def files(link: Path, lock: Lock) -> dict[str, str]:
    """By their place in the generation."""
    title = f"TensorFlow {lock.stack.tensorflow} ({link.name})"
    found = _modulefiles(link, title, lock.stack)
    if "jupyter" in lock.runtime.checks:
        command = [str(link / "bin/python"), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        kernel = {"argv": command, "display_name": title, "language": "python"}
        # It leads to a project's venv, where the environment is a project's.
        venv = Root(str(link.parents[1])).venv_link(link.name)
        found[f"{KERNEL}/kernel.json"] = json.dumps({**kernel, "env": {"TFRIG_VENV": str(venv)}})
    return found


def _modulefiles(link: Path, title: str, stack: Stack) -> dict[str, str]:
    """Lua for Lmod, and Tcl for Environment Modules. They name the link, so they also unload after a switch."""
    commands: list[tuple[object, ...]] = [("whatis", title), ("conflict", "tfrig")]
    if stack.accelerator == "cuda":
        commands.append(("prepend_path", "LD_LIBRARY_PATH", link / CUDA_DIR / "lib64"))
        commands.append(("prepend_path", "PATH", link / CUDA_DIR / "bin"))
    if stack.accelerator == "rocm":
        commands.append(("prepend_path", "LD_LIBRARY_PATH", link / ROCM_DIR / "lib"))
        commands.append(("setenv", "ROCM_PATH", link / ROCM_DIR))
    if "nvcc" in stack.components:
        commands.append(("setenv", "CUDA_HOME", link / CUDA_DIR))
    commands.append(("prepend_path", "PATH", link / "bin"))
    lua, tcl = "", "#%Module1.0\n"
    for name, *arguments in commands:
        lua += f"{name}({', '.join(json.dumps(str(each), ensure_ascii=False) for each in arguments)})\n"
        words = [TCL_NAMES.get(str(name), name), *arguments]
        tcl += " ".join(re.sub(r"([\s\[\]{}])", r"\\\1", str(word)) for word in words) + "\n"
    return {f"{MODULEFILE}.lua": lua, MODULEFILE: tcl}


def kernels_dir() -> Path:
    """Root registers a kernel for every user, and anyone else for themselves."""
    own = os.path.join(os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share"), "jupyter")
    usual = "/usr/local/share/jupyter" if os.geteuid() == 0 else own
    return Path(os.environ.get("JUPYTER_DATA_DIR") or usual, "kernels")


def _links(link: Path) -> dict[str, Path]:
    """What of a generation -> the link that leads there. Another ROOT may have taken the kernel's plain name."""
    plain = kernels_dir() / f"tfrig-{link.name.lower()}"
    longer = plain.with_name(f"{plain.name}-{digest_of(str(link))[:6]}")
    is_free = (
        not os.path.lexists(plain) or _leads_to(plain, link / KERNEL) or _is_from_before_a_move(plain, link, KERNEL)
    )
    kernel = plain if is_free and not _leads_to(longer, link / KERNEL) else longer
    modules = link.parents[1] / "modules/tfrig"
    return {MODULEFILE: modules / link.name, f"{MODULEFILE}.lua": modules / f"{link.name}.lua", KERNEL: kernel}


def _leads_to(place: Path, target: Path) -> bool:
    """Also by an earlier path of ROOT, where a link has been left."""
    root, envs, rest = os.readlink(place).rpartition("/envs/") if os.path.islink(place) else ("", "", "")
    return bool(envs) and os.path.realpath(root) + envs + rest == str(target)


def _is_from_before_a_move(place: Path, link: Path, name: str) -> bool:
    is_like_ours = os.path.islink(place) and os.readlink(place).endswith(f"/envs/{link.name}/{name}")
    return is_like_ours and (name != KERNEL or not os.path.exists(os.readlink(place).rpartition("/envs/")[0]))


def published(link: Path) -> list[Path]:
    return [place for name, place in _links(link).items() if _leads_to(place, link / name)]


def is_published(link: Path) -> bool:
    return all(_leads_to(place, link / name) for name, place in _links(link).items() if (link / name).exists())


def publish(link: Path, generation: Path) -> None:
    """Before the switch, so that a directory which cannot be written leaves the old generation live."""
    for name, place in _links(link).items():
        if (generation / name).exists() and not _leads_to(place, link / name):
            try:
                place.parent.mkdir(parents=True, exist_ok=True)
                if _is_from_before_a_move(place, link, name):
                    remove(place)
                place.symlink_to(link / name)
            except OSError as error:
                message = f"The link {place} cannot be made: {error.strerror}."
                raise TfrigError(
                    "folder-unusable", message, "Move away what is there, or let this user write."
                ) from error


def withdraw_unused(link: Path) -> None:
    for place in published(link):
        if not place.exists():
            with contextlib.suppress(PermissionError):  # A link that leads nowhere does no harm.
                remove(place)
