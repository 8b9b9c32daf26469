"""The settings of cluster_check.yml."""

import re
from dataclasses import dataclass
from typing import Any

from . import values

KEYS = ("cluster_interface", "cluster_port", "cluster_timeout")
LONGEST_SECONDS = 86400


@dataclass(frozen=True)
class ClusterSettings:
    #: Empty and None leave them to the host.
    interface: str
    port: int | None
    seconds: int


def parse_cluster(given: dict[str, Any]) -> ClusterSettings:
    interface = values.text("tfrig_cluster_interface", given.get("cluster_interface", ""))
    if not re.fullmatch(r"[\w.-]{0,15}", interface):
        raise values.bad_value("tfrig_cluster_interface", interface, "Give one name, such as eth0 or ib0.")
    port = values.count("tfrig_cluster_port", given["cluster_port"], 1) if "cluster_port" in given else None
    if port and port > 65535:
        raise values.bad_value("tfrig_cluster_port", port, "Give a port up to 65535.")
    seconds = values.count("tfrig_cluster_timeout", given.get("cluster_timeout", 300), 1)
    if seconds > LONGEST_SECONDS:
        raise values.bad_value("tfrig_cluster_timeout", seconds, f"Give up to {LONGEST_SECONDS} seconds.")
    return ClusterSettings(interface, port, seconds)
