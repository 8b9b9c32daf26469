"""Which lock of a bundle serves an environment on a host."""

from __future__ import annotations

import re

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.lock import Lock, RequestData
from ..explain.render import settings_to_change
from .bundle import Bundle
from .directory import SUFFIX

LOCK_NAME = re.compile(rf"(?P<environment>.+)\.(?P<class>(x86_64|aarch64)-.+?)(\.[0-9])?{re.escape(SUFFIX)}")


def environments_in(bundle: Bundle) -> list[str]:
    return sorted({found["environment"] for found in map(LOCK_NAME.fullmatch, bundle.locks) if found})


def bundled_lock(bundle: Bundle, environment: str, hardware_class: str, request: RequestData) -> Lock:
    """That of the same request. A user who has asked for nothing gets what the bundle holds."""
    own = re.compile(rf"{re.escape(f'{environment}.{hardware_class}')}(\.\d+)?{re.escape(SUFFIX)}")
    fitting = [lock for name, lock in bundle.locks.items() if own.fullmatch(name)]
    if not fitting:
        held = ", ".join(name.removesuffix(SUFFIX) for name in bundle.locks)
        raise TfrigError(
            "bundle-mismatch",
            f"{bundle.path} has no lock for {environment}.{hardware_class}, only for {held}.",
            "Make a bundle with this host's settings, and with its hardware probed or declared in tfrig_hardware.",
        )
    for lock in fitting:
        if lock.request == request or (not request and len(fitting) == 1):
            return lock
    raise TfrigError(
        "bundle-mismatch",
        f"{bundle.path} was made for other settings.",
        f"Either {settings_to_change(request, fitting[0].request)}, or make a bundle with today's settings.",
    )
