"""An HTTPS proxy on loopback that counts what comes back through it."""

from __future__ import annotations

import contextlib
import select
import socket
import socketserver
import threading


class CountingProxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Tunnel)
        self.url, self.blocks = f"http://127.0.0.1:{self.server_address[1]}", list[int]()

    def __enter__(self) -> CountingProxy:
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    @property
    def received(self) -> int:
        return sum(self.blocks)


class Tunnel(socketserver.StreamRequestHandler):
    server: CountingProxy

    def handle(self) -> None:
        host, _, port = self.rfile.readline().split()[1].decode().rpartition(":")
        while self.rfile.readline().strip():
            pass
        with contextlib.suppress(OSError), socket.create_connection((host, int(port))) as upstream:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {self.connection: upstream, upstream: self.connection}
            while block := (ready := select.select(list(other), [], [])[0][0]).recv(1 << 18):
                other[ready].sendall(block)
                self.server.blocks.append(len(block) if ready is upstream else 0)
