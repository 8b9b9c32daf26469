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
from ..common.text import Setting, text

SIOCGIFADDR = 0x8915


def addresses() -> dict[str, str]:
    """Return the IPv4 address of each interface that has one, by the interface's name."""
    found = {}
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        for __, name in socket.if_nameindex():
            with contextlib.suppress(OSError):
                answer = fcntl.ioctl(handle, SIOCGIFADDR, struct.pack("256s", name.encode()))
                found[name] = socket.inet_ntoa(answer[20:24])
    return found


def interface_for(named: str, known_as: str) -> tuple[str, str]:
    """Return the interface by which other hosts reach this one, and its address.

    Unless one is `named`, it is that of the host's own name, or else that of the name by which the controller knows the
    host, or else that of the default route.
    """
    found = addresses()
    if named and named not in found:
        message = f"This host has no interface {named} with an IPv4 address."
        fix = text("Change ", Setting("cluster_interface"), f" to one of: {', '.join(found)}.")
        raise TfrigError("cluster-network", message, fix)
    own = {address: name for name, address in found.items() if not address.startswith("127.")}
    routes = re.findall(r"^(\S+)\t0{8}\t", read_text(Path("/proc/net/route")), re.MULTILINE)
    by_name = [own.get(_resolved(name)) for name in (os.uname().nodename, known_as)]
    candidates = [named, *by_name, *routes, *own.values()]
    chosen = next((name for name in candidates if name and name in found), "lo")
    return chosen, found.get(chosen, "127.0.0.1")


def _resolved(name: str) -> str:
    try:
        return socket.gethostbyname(name)
    except (OSError, UnicodeError):
        return ""
