"""Who may use AMD GPUs. ROCm opens /dev/kfd, and a render node for each card."""

from __future__ import annotations

import contextlib
import grp
import os
import pwd
import shlex
import shutil
import stat
from pathlib import Path

GROUP_MAY_USE = stat.S_IRGRP | stat.S_IWGRP


def devices(system: Path = Path("/")) -> list[Path]:
    """Return /dev/kfd, if it exists, and then the render nodes."""
    return [*system.glob("dev/kfd"), *sorted(system.glob("dev/dri/renderD*"))]


def state(system: Path = Path("/")) -> str | None:
    """Return whether the GPUs are `open` or `denied` to this user, or None if there is no /dev/kfd.

    It tries the devices, since permissions can allow what a container or a batch system does not.
    """
    found = devices(system)
    if not found or found[0].name != "kfd":
        return None
    has_kfd, *render_nodes = (_opens(device) or bool(_new_group(device)) for device in found)
    has_render_node = any(render_nodes) or not render_nodes
    return "open" if has_kfd and has_render_node else "denied"


def groups_lacked(user: str, system: Path = Path("/")) -> list[str]:
    """Return the groups that `user` must join. A device that only root can use counts as the group render's."""
    entry = pwd.getpwnam(user)
    if entry.pw_uid == 0:
        return []
    own = os.getgrouplist(user, entry.pw_gid)
    lacked = set()
    for device in devices(system):
        status = device.stat()
        if status.st_mode & stat.S_IWOTH:
            continue
        if not is_shared(status):
            lacked.add("render")
        elif status.st_gid not in own:
            lacked.add(_group_name(status.st_gid))
    return sorted(lacked)


def is_shared(device: os.stat_result) -> bool:
    """Return whether a group other than root's may read and write a device."""
    return device.st_mode & GROUP_MAY_USE == GROUP_MAY_USE and bool(device.st_gid)


def as_gpu_user(command: list[str], user: str | None, directory: Path) -> list[str]:
    """Return the command, wrapped so that it runs with a user's access to the GPUs.

    Root hands `directory` to `user`, and runs it as that user. Anyone else switches to a group just joined.
    """
    if user and not os.geteuid():
        entry = pwd.getpwnam(user)
        os.chown(directory, entry.pw_uid, entry.pw_gid)
        return ["setpriv", f"--reuid={entry.pw_uid}", f"--regid={entry.pw_gid}", "--init-groups", *command]
    group = next(filter(None, map(_new_group, devices())), None)
    program = shutil.which("sg")
    if group and program:
        return [program, group, "-c", f"exec {shlex.join(command)}"]
    return command


def _opens(device: Path) -> bool:
    try:
        os.close(os.open(device, os.O_RDWR))
    except OSError:
        return False
    return True


def _new_group(device: Path) -> str | None:
    """Return the device's group, if this user has joined it since the session began."""
    status = device.stat()
    with contextlib.suppress(KeyError):
        group = grp.getgrgid(status.st_gid)
        if is_shared(status) and status.st_gid not in os.getgroups() and os.geteuid():
            return group.gr_name if pwd.getpwuid(os.geteuid()).pw_name in group.gr_mem else None
    return None


def _group_name(number: int) -> str:
    try:
        return grp.getgrgid(number).gr_name
    except KeyError:
        return str(number)
