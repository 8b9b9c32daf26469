"""How Jupyter finds an environment.

A generation holds its kernel, and a link leads there through ROOT/envs/NAME. So it follows every switch, and is gone
when the live generation has none.
"""

from __future__ import annotations

import contextlib
import json
import os
from pathlib import Path

from ..common.errors import TfrigError
from ..common.fs import digest_of, remove
from ..common.lock import Lock
from ..store.root import Root

KERNEL = "share/tfrig/kernel"


def files(link: Path, lock: Lock) -> dict[str, str]:
    """Return the text of the kernel's files, by their path in the generation. A lock without Jupyter has none."""
    if "jupyter" not in lock.runtime.checks:
        return {}
    command = [str(link / "bin/python"), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    title = f"TensorFlow {lock.stack.tensorflow} ({link.name})"
    kernel = {"argv": command, "display_name": title, "language": "python"}
    # If the environment is a project's, this link leads to the project's venv.
    venv = Root(str(link.parents[1])).venv_link(link.name)
    return {f"{KERNEL}/kernel.json": json.dumps({**kernel, "env": {"TFRIG_VENV": str(venv)}})}


def kernels_dir() -> Path:
    """Return the directory in which Jupyter finds kernels: that of every user for root, and else the user's own."""
    own = os.path.join(os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share"), "jupyter")
    usual = "/usr/local/share/jupyter" if os.geteuid() == 0 else own
    return Path(os.environ.get("JUPYTER_DATA_DIR") or usual, "kernels")


def _kernel_link(link: Path) -> Path:
    """Return the path of the link to this environment's kernel. It has a hash if another ROOT has the plain name."""
    plain = kernels_dir() / f"tfrig-{link.name.lower()}"
    longer = plain.with_name(f"{plain.name}-{digest_of(str(link))[:6]}")
    is_free = not os.path.lexists(plain) or _leads_to(plain, link) or _is_from_before_a_move(plain, link)
    return plain if is_free and not _leads_to(longer, link) else longer


def _leads_to(place: Path, link: Path) -> bool:
    """Return whether `place` links to this environment's kernel, even by an earlier path of ROOT that still works."""
    if not os.path.islink(place):
        return False
    root, envs, rest = os.readlink(place).rpartition("/envs/")
    return bool(envs) and os.path.realpath(root) + envs + rest == str(link / KERNEL)


def _is_from_before_a_move(place: Path, link: Path) -> bool:
    """Return whether `place` links to the kernel of an environment with this name, in a ROOT that is gone."""
    is_like_ours = os.path.islink(place) and os.readlink(place).endswith(f"/envs/{link.name}/{KERNEL}")
    return is_like_ours and not os.path.exists(os.readlink(place).rpartition("/envs/")[0])


def published(link: Path) -> list[Path]:
    """Return the links through which Jupyter finds this environment's kernel: one or none."""
    place = _kernel_link(link)
    return [place] if _leads_to(place, link) else []


def is_published(link: Path) -> bool:
    """Return whether Jupyter finds the live generation's kernel, or that generation has none."""
    return not (link / KERNEL).exists() or bool(published(link))


def publish(link: Path, generation: Path) -> None:
    """Register the environment's kernel with Jupyter, if this generation has one."""
    if (generation / KERNEL).exists() and not published(link):
        place = _kernel_link(link)
        try:
            place.parent.mkdir(parents=True, exist_ok=True)
            if _is_from_before_a_move(place, link):
                remove(place)
            place.symlink_to(link / KERNEL)
        except OSError as error:
            message = f"The link {place} cannot be made: {error.strerror}."
            raise TfrigError("folder-unusable", message, "Move away what is there, or let this user write.") from error


def withdraw_unused(link: Path) -> None:
    """Remove the link to the environment's kernel, if the live generation has none."""
    for place in published(link):
        if not place.exists():
            with contextlib.suppress(PermissionError):  # A link that leads nowhere does no harm.
                remove(place)
