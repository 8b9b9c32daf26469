"""Chooses the proxy for a request as uv and curl do. urllib knows neither ALL_PROXY nor ranges in NO_PROXY."""

from __future__ import annotations

import contextlib
import ipaddress
import urllib.request
from typing import Any
from urllib.parse import urlsplit


class Proxies(urllib.request.ProxyHandler):
    """Sends requests through `proxy`, or else through the one that this machine's variables name."""

    def __init__(self, proxy: str | None) -> None:
        usual = urllib.request.getproxies()
        for_all = usual.get("all", "") if usual.get("all", "").startswith("http") else ""
        chosen = {scheme: proxy or usual.get(scheme) or for_all for scheme in ("http", "https")}
        super().__init__({scheme: url for scheme, url in chosen.items() if url})
        self._exempt = usual.get("no", "").split(",")

    def proxy_open(self, req: urllib.request.Request, proxy: str, type: str) -> Any:
        if any(_is_within(urlsplit(req.full_url).hostname or "", entry) for entry in self._exempt):
            return None
        return super().proxy_open(req, proxy, type)


def _is_within(host: str, entry: str) -> bool:
    """Return whether a host is an address in a range such as 10.0.0.0/8."""
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip(), strict=False)
    return False
