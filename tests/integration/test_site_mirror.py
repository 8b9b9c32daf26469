"""A whole install through a site's mirror: private CA, password, and an index in plain HTML with no sizes."""

import contextlib
import json
import re
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from urllib.parse import urljoin

import pytest
import trustme

from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.sources.clients import Sources
from tests.support.mirror import Handler, Mirror


class Relay(Handler):
    """Serves the real registries under the mirror's own URL."""

    def answer(self, path):
        upstream = self.mirror.upstream
        kind, _, rest = path[1:].partition("/")
        url = upstream[path] if kind == "files" else f"{upstream[kind].rstrip('/')}/{rest}"
        headers = {"Accept": "text/html", **({"Range": self.headers["Range"]} if "Range" in self.headers else {})}
        try:
            response = urllib.request.urlopen(urllib.request.Request(url, headers=headers, method=self.command))
        except urllib.error.HTTPError as error:
            self.send_error(error.code)
            return
        with response:
            body = response.read()
        length = response.headers.get("Content-Length", len(body))
        if kind == "simple":
            for link in re.findall(r'href="([^"#]+)', body.decode()):
                upstream[f"/files/{link.rpartition('/')[2]}"] = urljoin(url, link)
            body = re.sub(rb' data-(size|core-metadata|dist-info-metadata)="[^"]*"', b"", body)
            body = re.sub(rb'href="[^"#]*/', b'href="/files/', body)
            length = len(body)
        self.send_response(response.status)
        self.send_header("Content-Length", str(length))
        for name in {"Content-Type", "Content-Range", "Accept-Ranges"} & set(map(str.title, response.headers)):
            self.send_header(name, response.headers[name])
        self.end_headers()
        self.wfile.write(body)

    do_HEAD = Handler.do_GET


def command_lines():
    found = set()
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            found.add(path.read_bytes())
    return found


@pytest.mark.long
def test_everything_comes_from_the_mirror_and_its_password_goes_nowhere(playbook, tmp_path, x86_64):
    authority, defaults = trustme.CA(), Sources(parse_settings({}, None, local=True), tmp_path)
    authority.cert_pem.write_to_path(tmp_path / "site.pem")
    with Mirror(authority.issue_cert("127.0.0.1"), Relay) as mirror:
        mirror.login = "me:s3same"
        mirror.upstream = {"simple": defaults.url("pypi"), "channel": defaults.url("conda")}
        url = mirror.url.replace("://", f"://{mirror.login}@")
        mirrors = {"pypi": f"{url}/simple", "conda": f"{url}/channel/"}
        (tmp_path / "secret.json").write_text(json.dumps({"tfrig_mirrors": mirrors}))
        settings = {"tensorflow": "1.1", "ca_bundle": tmp_path / "site.pem", "cache_dir": tmp_path / "cache"}
        with ThreadPoolExecutor(1) as pool:
            run, commands = pool.submit(playbook, "gpu_box.yml", "-vvv", "-e", "@secret.json", **settings), set()
            while not wait([run], 0.05).done:
                commands |= command_lines()
        outcome = run.result().succeeded()
    assert [line for line in commands if b"pip\0compile" in line] and not [
        line for line in commands if b"s3same" in line
    ]
    lock = (tmp_path / "my root/envs/default/.tfrig/lock.json").read_text()
    asked = {path.rpartition("/")[2] for path, _ in mirror.requests}
    assert {file["file"].rpartition("/")[2] for file in json.loads(lock)["files"]} <= asked
    assert "s3same" not in outcome.output + json.dumps(outcome.report) + lock and "127.0.0.1" not in lock
