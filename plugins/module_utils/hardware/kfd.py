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
    return [*system.glob("dev/kfd"), *sorted(system.glob("dev/dri/renderD*"))]


def state(system: Path = Path("/")) -> str | None:
    """`open` or `denied`, by trying: permissions can allow what a container or a batch system does not."""
    found = devices(system)
    if not found or found[0].name != "kfd":
        return None
    usable = [_opens(device) or bool(_new_group(device)) for device in found]
    return "open" if usable[0] and any(usable[1:] or usable) else "denied"


def groups_lacked(user: str, system: Path = Path("/")) -> list[str]:
    """Those that `user` must join. A device that only root can use counts as the group render's."""
    entry = pwd.getpwnam(user)
    own, lacked = os.getgrouplist(user, entry.pw_gid), set()
    for status in (device.stat() for device in devices(system) if entry.pw_uid):
        if not status.st_mode & stat.S_IWOTH and not (is_shared(status) and status.st_gid in own):
            lacked.add(_group_name(status.st_gid) if is_shared(status) else "render")
    return sorted(lacked)


def is_shared(device: os.stat_result) -> bool:
    return device.st_mode & GROUP_MAY_USE == GROUP_MAY_USE and bool(device.st_gid)


def as_gpu_user(command: list[str], user: str | None, directory: Path) -> list[str]:
    """Root hands `directory` to `user`, and runs as that user. Anyone else switches to a group just joined."""
    if user and not os.geteuid():
        entry = pwd.getpwnam(user)
        os.chown(directory, entry.pw_uid, entry.pw_gid)
        return ["setpriv", f"--reuid={entry.pw_uid}", f"--regid={entry.pw_gid}", "--init-groups", *command]
    group, program = next(filter(None, map(_new_group, devices())), None), shutil.which("sg")
    return [program, group, "-c", f"exec {shlex.join(command)}"] if group and program else command


def _opens(device: Path) -> bool:
    try:
        os.close(os.open(device, os.O_RDWR))
    except OSError:
        return False
    return True


def _new_group(device: Path) -> str | None:
    """The device's group, if this user has joined it since the session began."""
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
