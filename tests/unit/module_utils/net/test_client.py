"""What pip or uv takes of a server, a proxy and a login, the client takes too."""

import json
import ssl

import pytest

from plugins.module_utils.net import simple_index
from plugins.module_utils.net.client import Client, DeniedError, Network
from plugins.module_utils.net.logins import is_same_server
from tests.support.mirror import Handler, Mirror

FILE = "a-1.0+cpu-py3-none-any.whl"


class Redirecting(Handler):
    def answer(self, path):
        if path.startswith("/files/"):
            super().answer(path)
        else:
            self.send_response(302)
            self.send_header("Location", self.mirror.target)
            self.end_headers()


class OnlyJson(Handler):
    def answer(self, path):
        if simple_index.JSON_TYPE not in self.headers["Accept"]:
            self.send_error(406)
            return
        self.send_response(200)
        self.send_header("Content-Type", simple_index.JSON_TYPE)
        self.end_headers()
        self.wfile.write(json.dumps({"files": [{"filename": FILE, "url": f"/files/{FILE}", "hashes": {}}]}).encode())


def client_of(url, **network):
    return Client(Network({"pypi": url}, **network), "pypi")


def test_a_login_follows_a_redirect_on_its_own_server_and_no_other():
    with Mirror(handler=Redirecting) as own, Mirror() as other:
        own.files["a"], other.files["a"], own.login = b"own", b"other", "me:pw"
        client = client_of(own.url.replace("://", "://me:pw@"))
        own.target = "/files/a"
        assert client.get(f"{own.url}/moved") == b"own"
        own.target = f"{other.url}/files/a"
        assert client.get(f"{own.url}/moved") == b"other"
        assert not any("Authorization" in headers for _, headers in other.requests)


@pytest.mark.parametrize(
    ("machine", "is_sent"), [("machine 127.0.0.1", True), ("machine other", False), ("default", False)]
)
def test_netrc_serves_the_machine_that_it_names(tmp_path, monkeypatch, machine, is_sent):
    (tmp_path / "netrc").write_text(f"{machine} login me password pw")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with Mirror() as mirror:
        mirror.files["a"], mirror.login = b"a", "me:pw"
        if is_sent:
            assert client_of(mirror.url).get(f"{mirror.url}/files/a") == b"a"
        else:
            with pytest.raises(DeniedError):
                client_of(mirror.url).get(f"{mirror.url}/files/a")


def test_only_an_upgrade_to_https_stays_on_a_server():
    assert is_same_server("http://a.example/x", "https://a.example/y") and is_same_server("https://a:443", "https://A")
    assert not is_same_server("https://a.example", "http://a.example") and not is_same_server(
        "https://a", "https://a:8"
    )


def test_a_range_in_no_proxy_is_followed(monkeypatch):
    with Mirror() as mirror, Mirror() as proxy:
        mirror.files["a"], proxy.files["a"] = b"direct", b"proxied"
        monkeypatch.delenv("NO_PROXY", raising=False)
        for exempt, content in (("10.0.0.0/8", b"proxied"), ("a.example, 127.0.0.0/8", b"direct")):
            monkeypatch.setenv("no_proxy", exempt)
            assert client_of(mirror.url, proxy=proxy.url).get(f"{mirror.url}/files/a") == content


def test_an_authority_need_not_have_the_extensions_that_python_3_13_asks_for(monkeypatch):
    usual = ssl.create_default_context

    def strict():
        context = usual()
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        made.append(context)
        return context

    made = []
    monkeypatch.setattr(ssl, "create_default_context", strict)
    client_of("https://a.example", client_certificate="no such file")
    assert made and not made[0].verify_flags & ssl.VERIFY_X509_STRICT and made[0].verify_mode == ssl.CERT_REQUIRED


@pytest.mark.parametrize("only", ["", FILE])
def test_a_page_may_have_a_base_and_entities(only):
    page = '<head><base href="/pool/"></head><a href="a-1.0&#43;cpu-py3-none-any.whl#md5=00">a</a>'
    (link,) = simple_index.links_on(page, "https://a.example/simple/a/", only)
    assert (link.file, link.url, link.sha256) == (FILE, f"https://a.example/pool/{FILE}", None)


def test_an_index_may_have_only_json():
    with Mirror(handler=OnlyJson) as mirror:
        assert [link.file for link in simple_index.links(client_of(mirror.url), "a", only=FILE)] == [FILE]
