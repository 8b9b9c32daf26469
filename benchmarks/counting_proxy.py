"""An HTTPS proxy on loopback that counts what comes back through it."""

from __future__ import annotations

import contextlib
import select
import socket
import socketserver
import threading


class CountingProxy(socketserver.ThreadingTCPServer):
    """The proxy, as a context manager. Clients reach it at `url`."""

    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Tunnel)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.blocks: list[int] = []

    def __enter__(self) -> CountingProxy:
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    @property
    def received(self) -> int:
        """The bytes that have come back from upstream so far."""
        return sum(self.blocks)


class Tunnel(socketserver.StreamRequestHandler):
    """Serves one CONNECT request, until either side closes the connection."""

    server: CountingProxy

    def handle(self) -> None:
        host, _, port = self.rfile.readline().split()[1].decode().rpartition(":")
        while self.rfile.readline().strip():
            pass
        with contextlib.suppress(OSError), socket.create_connection((host, int(port))) as upstream:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {self.connection: upstream, upstream: self.connection}
            while True:
                readable, _, _ = select.select(list(other), [], [])
                sender = readable[0]
                block = sender.recv(1 << 18)
                if not block:
                    return
                other[sender].sendall(block)
                if sender is upstream:
                    self.server.blocks.append(len(block))
