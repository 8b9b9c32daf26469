"""A host's IPv4 interfaces, and the one by which a cluster's other hosts reach it."""

from __future__ import annotations

import contextlib
import fcntl
import os
import re
import socket
import struct
from pathlib import Path

from ..common.errors import TfrigError
from ..common.fs import read_text

SIOCGIFADDR = 0x8915


def addresses() -> dict[str, str]:
    """By interface."""
    found = {}
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as asker:
        for __, name in socket.if_nameindex():
            with contextlib.suppress(OSError):
                found[name] = socket.inet_ntoa(
                    fcntl.ioctl(asker, SIOCGIFADDR, struct.pack("256s", name.encode()))[20:24]
                )
    return found


def interface_for(named: str, known_as: str) -> tuple[str, str]:
    """With its address. By default that of the host's name, of the controller's way here, or of the route out."""
    found = addresses()
    if named and named not in found:
        message = f"This host has no interface {named} with an IPv4 address."
        raise TfrigError("cluster-network", message, f"Set tfrig_cluster_interface to one of: {', '.join(found)}.")
    own = {address: name for name, address in found.items() if not address.startswith("127.")}
    routes = re.findall(r"^(\S+)\t0{8}\t", read_text(Path("/proc/net/route")), re.MULTILINE)
    candidates = [
        named,
        *(own.get(_resolved(name)) for name in (os.uname().nodename, known_as)),
        *routes,
        *own.values(),
    ]
    chosen = next((name for name in candidates if name and name in found), "lo")
    return chosen, found.get(chosen, "127.0.0.1")


def _resolved(name: str) -> str:
    try:
        return socket.gethostbyname(name)
    except (OSError, UnicodeError):
        return ""
