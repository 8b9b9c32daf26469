"""Finds the login for a URL where pip and uv would: in netrc, or with the program keyring."""

from __future__ import annotations

import contextlib
import subprocess
from functools import cache
from urllib.parse import quote, unquote, urlsplit

from ...module_utils.common.redaction import hide
from ...module_utils.net.logins import netrc_login

KEYRING_SECONDS = 120


@cache
def with_login(url: str, uses_keyring: bool, is_chosen: bool) -> str:
    """Return a URL with its server's login. netrc's default entry serves only a URL that the user has chosen."""
    parts = urlsplit(url)
    if parts.password is not None or parts.scheme not in ("http", "https"):
        return url
    user = unquote(parts.username or "")
    server = parts.netloc.rpartition("@")[2]
    login = netrc_login(parts.hostname or "", or_default=is_chosen)
    if login and user not in ("", login[0]):
        login = None
    if not login and user and uses_keyring:
        password = _from_keyring(parts._replace(netloc=server).geturl(), user) or _from_keyring(server, user)
        login = (user, password) if password else None
    if not login:
        return url
    written = ":".join(quote(part, safe="") for part in login)
    return parts._replace(netloc=f"{written}@{server}").geturl()


def _from_keyring(service: str, user: str) -> str:
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        command = ["keyring", "get", "--", service, user]
        answer = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=KEYRING_SECONDS, check=True
        )
        return hide(answer.stdout.rstrip("\n"))
    return ""
