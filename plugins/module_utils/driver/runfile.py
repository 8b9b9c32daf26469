"""Removes a driver that NVIDIA's .run file installed, so that it can be put back."""

from __future__ import annotations

import re
from pathlib import Path

from ..apt.transaction import Transaction, check_result
from ..common import commands
from ..common.fs import read_text

#: The installer's list of what it has written or moved aside, from which the uninstaller works.
LOG = Path("/var/lib/nvidia/log")
#: What the uninstaller also removes, through DKMS and systemd, or where that list is gone.
OTHERS = (
    "var/lib/nvidia",
    "var/lib/dkms/nvidia",
    "usr/src/nvidia-*",
    "usr/bin/nvidia-*",
    "etc/systemd/system/*/nvidia-*",
    "lib/modules/*/updates/dkms/nvidia*",
    "lib/modules/*/kernel/drivers/video/nvidia*",
    "usr/lib/*-linux-gnu/libnvidia-*",
    "usr/lib/*-linux-gnu/libcuda.so*",
)


def uninstall_runfile(change: Transaction) -> None:
    """Back up every file that NVIDIA's uninstaller would touch, and then run it."""
    listed = [Path(name) for name in re.findall(r"^\d+: (/.*)", read_text(LOG), re.MULTILINE)]
    others = [path for pattern in OTHERS for path in Path("/").glob(pattern)]
    change.files.keep(listed + others)
    change.after_undo("ldconfig")
    for kernel in Path("/lib/modules").glob("*"):
        change.after_undo("depmod", kernel.name)
    check_result("remove the runfile's driver", commands.run("nvidia-uninstall", "--silent"))
