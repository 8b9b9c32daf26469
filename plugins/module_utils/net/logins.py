"""Logins for servers. Each goes only to the server that it is for, also along a redirect."""

from __future__ import annotations

import base64
import contextlib
import netrc
import os
import urllib.request
from urllib.parse import urlsplit

from ..common.redaction import hide


def netrc_login(host: str, or_default: bool = False) -> tuple[str, str] | None:
    """Return the user and the password that this user's netrc file has for a host."""
    with contextlib.suppress(OSError, netrc.NetrcParseError, UnicodeError):
        # Given a path, the library does not refuse a file that others may read. Nor do pip and uv.
        machines = netrc.netrc(os.path.expanduser(os.environ.get("NETRC") or "~/.netrc")).hosts
        entry = machines.get(host) or (machines.get("default") if or_default else None)
        if entry:
            return entry[0] or entry[1] or "", hide(entry[2] or "")
    return None


def is_same_server(first: str, second: str) -> bool:
    """Return whether the second URL is on the server of the first, which may have sent it from HTTP to HTTPS."""
    one = urlsplit(first)
    other = urlsplit(second)
    if one.scheme != other.scheme:
        is_upgrade = (one.scheme, other.scheme) == ("http", "https") and not (one.port or other.port)
        return is_upgrade and one.hostname == other.hostname
    usual = 443 if one.scheme == "https" else 80
    return (one.hostname, one.port or usual) == (other.hostname, other.port or usual)


class Logins(urllib.request.BaseHandler):
    """Gives each request the login of its own server: `login` for that of `base`, and else netrc's."""

    def __init__(self, base: str, login: str | None) -> None:
        self._base = base
        self._login = login

    def http_request(self, request: urllib.request.Request) -> urllib.request.Request:
        """Add the header. urllib calls this anew for the target of a redirect, and carries the header to none."""
        if login := self._login_for(request.full_url):
            request.add_unredirected_header("Authorization", "Basic " + base64.b64encode(login.encode()).decode())
        return request

    https_request = http_request

    def _login_for(self, url: str) -> str | None:
        if self._login and is_same_server(self._base, url):
            return self._login
        is_downgrade = self._base.startswith("https:") and url.startswith("http:")
        found = None if is_downgrade else netrc_login(urlsplit(url).hostname or "")
        return ":".join(found) if found else None
