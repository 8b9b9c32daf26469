"""A package index on loopback that misbehaves on request."""

import base64
import hashlib
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from plugins.module_utils.common.lock import LockedFile


class Mirror:
    """`faults` are used up, one for each request for a file: a status, `cut`, `stall`, `flip` or `flip-last`."""

    def __init__(self, certificate=None, handler=None):
        self.files, self.faults, self.requests = {}, [], []
        self.login, self.ranges, self.hashes, self.pause = None, True, True, 0
        #: It is set once a client has hung up in the middle of a download, which asks for all the rest of a file.
        self.hung_up = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (handler or Handler,), {"mirror": self}))
        self._server.handle_error = lambda *_: None  # Clients hang up on purpose.
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            certificate.configure_cert(context)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def add(self, name, content):
        file = f"{name}-1.0-py3-none-any.whl"
        self.files[file] = content
        return LockedFile(name, "1.0", "tf_wheel", "pypi", file, len(content), hashlib.sha256(content).hexdigest())


class Handler(BaseHTTPRequestHandler):
    mirror: Mirror

    def log_message(self, *_):
        pass

    def do_GET(self):
        mirror, path = self.mirror, urlsplit(self.path).path
        mirror.requests.append((self.path, dict(self.headers)))
        if (
            mirror.login
            and self.headers["Authorization"] != "Basic " + base64.b64encode(mirror.login.encode()).decode()
        ):
            self.send_error(401)
        else:
            self.answer(path)

    def answer(self, path):
        mirror = self.mirror
        if path.startswith("/simple/"):
            self.page()
        elif (name := path.removeprefix("/files/")) in mirror.files:
            self.file(mirror.files[name], mirror.faults.pop(0) if mirror.faults else None)
        else:
            self.send_error(404)

    def page(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        for name, content in self.mirror.files.items():
            fragment = f"#sha256={hashlib.sha256(content).hexdigest()}" if self.mirror.hashes else ""
            self.wfile.write(f'<a href="../../files/{name}{fragment}">{name}</a>'.encode())

    def file(self, content, fault):
        if isinstance(fault, int):
            self.send_error(fault)
            return
        start = int(self.headers.get("Range", "bytes=0")[6:].partition("-")[0]) if self.mirror.ranges else 0
        if fault in ("flip", "flip-last"):
            content = bytearray(content)
            content[0 if fault == "flip" else -1] ^= 1
        body = content[start:]
        self.send_response(206 if self.mirror.ranges and "Range" in self.headers else 200)
        self.send_header("Content-Length", str(len(body)))
        if self.mirror.ranges:
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        self.end_headers()
        body = body[: len(body) // 2] if fault in ("cut", "stall") else body
        try:
            for offset in range(0, len(body), 100_000):
                self.wfile.write(body[offset : offset + 100_000])
                time.sleep(self.mirror.pause)
        except ConnectionError:
            if self.headers.get("Range", "").endswith("-"):
                self.mirror.hung_up.set()
        time.sleep(2 if fault == "stall" else 0)
