"""Looks each server's name up once. Of many look-ups at the same moment some get lost, and each costs five seconds."""

from __future__ import annotations

import socket
import threading
import urllib.request
from typing import Any


class ResolvingOnce(urllib.request.HTTPSHandler):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._known: dict[tuple[str, int], list[Any]] = {}
        self._resolving = threading.Lock()

    def do_open(self, http_class: Any, req: urllib.request.Request, **options: Any) -> Any:
        def connection(*arguments: Any, **more: Any) -> Any:
            made = http_class(*arguments, **more)
            made._create_connection = self._connect  # http.client's own place for another way to connect.
            return made

        return super().do_open(connection, req, **options)

    def _connect(self, server: tuple[str, int], timeout: float, source: Any = None) -> socket.socket:
        with self._resolving:
            found = self._known.get(server) or [x[4][:2] for x in socket.getaddrinfo(*server, type=socket.SOCK_STREAM)]
            self._known[server] = found
        for address in found[:-1]:
            try:
                return socket.create_connection(address, timeout, source)
            except OSError:
                continue
        try:
            return socket.create_connection(found[-1], timeout, source)
        except OSError:
            self._known.pop(server, None)  # It may have moved.
            raise
