"""A real, signed apt repository on loopback. dpkg-deb builds its packages and gpg signs its index."""

import gzip
import hashlib
import io
import subprocess
import tarfile
import tempfile
import threading
from email.utils import formatdate
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support.programs import needs


class Key:
    def __init__(self):
        self._home = tempfile.TemporaryDirectory()  # A short path, for the agent's socket.
        self._gpg("--passphrase=", "--quick-generate-key", "Test repository", "ed25519", "sign")
        self.fingerprint = self._gpg("--with-colons", "--list-keys").decode().partition("fpr:")[2].strip(":")[:40]
        self.public = self._gpg("--armor", "--export")

    def _gpg(self, *arguments, text=None):
        command = [needs("gpg"), "--batch", "--pinentry-mode=loopback", f"--homedir={self._home.name}", *arguments]
        return subprocess.run(command, input=text, capture_output=True, check=True).stdout

    def sign(self, text, how):
        return self._gpg("--armor", how, text=text)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        subprocess.run(["gpgconf", f"--homedir={self._home.name}", "--kill", "all"], check=True)
        self._home.cleanup()


def _fill(directory, files):
    """Bytes make a file, and a string a link."""
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).symlink_to(content) if isinstance(content, str) else (directory / name).write_bytes(content)
        if isinstance(content, bytes) and content.startswith((b"#!", b"\x7fELF")):
            (directory / name).chmod(0o755)


def build_deb(directory, name, version, files, compression="xz", **fields):
    directory.mkdir(parents=True, exist_ok=True)
    control = f"Package: {name}\nVersion: {version}\nArchitecture: amd64\nMaintainer: tests\nDescription: fake\n"
    control += "".join(f"{key.title()}: {value}\n" for key, value in fields.items() if value)
    with tempfile.TemporaryDirectory() as tree:
        _fill(Path(tree), {"DEBIAN/control": control.encode(), **files})
        path = directory / f"{name}_{version.rpartition(':')[2]}_amd64.deb"
        command = [needs("dpkg-deb"), f"-Z{compression}", "--root-owner-group", "--build", tree, path]
        subprocess.run(command, capture_output=True, check=True)
    return path


def build_tarball(path, files):
    """In their order, and with their names just as they are given."""
    with tarfile.open(path, {".tar": "w", ".xz": "w:xz", ".bz2": "w:bz2"}.get(path.suffix, "w:gz")) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


def publish(directory, key, key_file, inline=True, edit=str, suite=None):
    """Index and sign the packages in `directory`: flat, or as a `suite`. `edit` changes the index first."""
    directory.mkdir(parents=True, exist_ok=True)
    stanzas = [
        subprocess.check_output(["dpkg-deb", "--field", path], text=True)
        + f"Filename: ./{path.name}\nSize: {path.stat().st_size}\nSHA256: {_sha256(path.read_bytes())}\n"
        for path in sorted(directory.glob("*.deb"))
    ]
    plain = edit("\n".join(stanzas)).encode()
    index = gzip.compress(plain)
    name = "main/binary-amd64/Packages" if suite else "Packages"
    hashes = "".join(f" {_sha256(x)} {len(x)} {name}{ending}\n" for ending, x in (("", plain), (".gz", index)))
    about = f"Suite: {suite}\nComponents: main\nArchitectures: amd64\n" if suite else ""
    release = f"Origin: tests\n{about}Date: {formatdate(usegmt=True)}\nSHA256:\n{hashes}".encode()
    _fill(directory, {key_file: key.public})
    directory = directory / "dists" / suite if suite else directory
    _fill(directory, {f"{name}.gz": index})
    if inline:
        _fill(directory, {"InRelease": key.sign(release, "--clearsign")})
    else:
        _fill(directory, {"Release": release, "Release.gpg": key.sign(release, "--detach-sign")})


def _sha256(content):
    return hashlib.sha256(content).hexdigest()


class DirectoryServer:
    def __init__(self, directory):
        quiet = type("Quiet", (SimpleHTTPRequestHandler,), {"log_message": lambda *_: None})
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), partial(quiet, directory=directory))

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{self._server.server_port}"

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
