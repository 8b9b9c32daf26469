"""Two package indexes on loopback: a public one, which stands in for the usual index, and a company's."""

import hashlib
import tempfile
from functools import cache
from pathlib import Path

from packaging.utils import canonicalize_name

from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.sources.clients import Sources
from tests.support.mirror import Handler, Mirror
from tests.support.small_stack import wheel


@cache
def usual_index():
    with tempfile.TemporaryDirectory() as scratch:
        return Sources(parse_settings({"tfrig_cache_dir": scratch}, None, local=True), Path(scratch)).url("pypi")


def wheel_in(directory, name, version, code="", needs=(), files=None):
    module = name.replace("-", "_")
    directory.mkdir(parents=True, exist_ok=True)
    path = directory / f"{module}-{version}-py3-none-any.whl"
    path.write_bytes(wheel(module, version, files or {f"{module}.py": code}, needs))
    return path


class Pages(Handler):
    def answer(self, path):
        index = self.mirror
        path = path.removeprefix(index.prefix)
        name = path.strip("/").removeprefix("simple/")
        files = [file for file in index.files if canonicalize_name(file.partition("-")[0]) == name]
        if files:
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            for file in files:
                digest = hashlib.sha256(index.files[file]).hexdigest()
                self.wfile.write(f'<a href="../../files/{file}#sha256={digest}">{file}</a>'.encode())
        elif path.startswith("/simple/") and index.has_the_rest and not name.startswith("acme"):
            self.send_response(302)
            self.send_header("Location", f"{usual_index().rstrip('/')}/{name}/")
            self.end_headers()
        elif path.startswith("/files/"):
            super().answer(path)
        else:
            self.send_error(404)

    def do_HEAD(self):
        self.send_response(200)
        self.end_headers()


class Index(Mirror):
    """With `has_the_rest`, it sends a client to the usual index for each name that does not start with acme."""

    def __init__(self, has_the_rest=False, prefix=""):
        super().__init__(handler=Pages)
        self.has_the_rest = has_the_rest
        self.prefix = prefix
        self.simple = f"{self.url}{prefix}/simple"

    def publish(self, name, version, needs=(), code=""):
        module = name.replace("-", "_")
        file = f"{module}-{version}-py3-none-any.whl"
        self.files[file] = wheel(module, version, {f"{module}.py": code}, needs)
        return self.files[file]
