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
    """By their place in the generation."""
    if "jupyter" not in lock.runtime.checks:
        return {}
    command = [str(link / "bin/python"), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    title = f"TensorFlow {lock.stack.tensorflow} ({link.name})"
    kernel = {"argv": command, "display_name": title, "language": "python"}
    # It leads to a project's venv, where the environment is a project's.
    venv = Root(str(link.parents[1])).venv_link(link.name)
    return {f"{KERNEL}/kernel.json": json.dumps({**kernel, "env": {"TFRIG_VENV": str(venv)}})}


def kernels_dir() -> Path:
    """Root registers a kernel for every user, and anyone else for themselves."""
    own = os.path.join(os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share"), "jupyter")
    usual = "/usr/local/share/jupyter" if os.geteuid() == 0 else own
    return Path(os.environ.get("JUPYTER_DATA_DIR") or usual, "kernels")


def _place(link: Path) -> Path:
    """Another ROOT may have taken the plain name."""
    plain = kernels_dir() / f"tfrig-{link.name.lower()}"
    longer = plain.with_name(f"{plain.name}-{digest_of(str(link))[:6]}")
    is_free = not os.path.lexists(plain) or _leads_to(plain, link) or _is_from_before_a_move(plain, link)
    return plain if is_free and not _leads_to(longer, link) else longer


def _leads_to(place: Path, link: Path) -> bool:
    """Also by an earlier path of ROOT, where a link has been left."""
    root, envs, rest = os.readlink(place).rpartition("/envs/") if os.path.islink(place) else ("", "", "")
    return bool(envs) and os.path.realpath(root) + envs + rest == str(link / KERNEL)


def _is_from_before_a_move(place: Path, link: Path) -> bool:
    is_like_ours = os.path.islink(place) and os.readlink(place).endswith(f"/envs/{link.name}/{KERNEL}")
    return is_like_ours and not os.path.exists(os.readlink(place).rpartition("/envs/")[0])


def published(link: Path) -> list[Path]:
    return [place for place in [_place(link)] if _leads_to(place, link)]


def is_published(link: Path) -> bool:
    return not (link / KERNEL).exists() or bool(published(link))


def publish(link: Path, generation: Path) -> None:
    if (generation / KERNEL).exists() and not published(link):
        place = _place(link)
        try:
            place.parent.mkdir(parents=True, exist_ok=True)
            if _is_from_before_a_move(place, link):
                remove(place)
            place.symlink_to(link / KERNEL)
        except OSError as error:
            message = f"The link {place} cannot be made: {error.strerror}."
            raise TfrigError("folder-unusable", message, "Move away what is there, or let this user write.") from error


def withdraw_unused(link: Path) -> None:
    for place in published(link):
        if not place.exists():
            with contextlib.suppress(PermissionError):  # A link that leads nowhere does no harm.
                remove(place)
