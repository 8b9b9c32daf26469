"""A real pypiserver behind a password and a real proxy, on loopback, found through the settings of pip and uv."""

import base64
import contextlib
import hashlib
import os
import socket
import subprocess
import sys
import time

import pytest

from plugins.plugin_utils.lockfile.text import read_lock
from tests.support.command import Command
from tests.support.indexes import usual_index, wheel_in
from tests.support.playbooks import CHECKOUT
from tests.support.repositories import write
from tools.conda_programs import program

pytestmark = pytest.mark.long
PASSWORD = "hunter22"


@contextlib.contextmanager
def serving(command, **keywords):
    """Start a server whose command has the word PORT, and yield its address."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    with subprocess.Popen([str(port) if word == "PORT" else word for word in command], **keywords) as server:
        try:
            while server.poll() is None and socket.socket().connect_ex(("127.0.0.1", port)):
                time.sleep(0.1)
            yield f"127.0.0.1:{port}"
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    directory = tmp_path_factory.mktemp("tools")
    uv = [CHECKOUT / ".venv/bin/uv", "pip", "install", "--system-certs", "-q", f"--python={sys.executable}"]
    subprocess.run([*uv, f"--target={directory}", "pypiserver[passlib]", "proxy.py", "pip-audit"], check=True)
    return {**os.environ, "PYTHONPATH": str(directory)}


@pytest.fixture(scope="module")
def index(tools, tmp_path_factory):
    """It has a private package, publishes only md5, and sends clients to the usual index for every other name."""
    directory = tmp_path_factory.mktemp("index")
    wheel_in(directory / "files", "acme-core", "1.0+corp")
    digest = base64.b64encode(hashlib.sha1(PASSWORD.encode(), usedforsecurity=False).digest()).decode()
    (directory / "users").write_text(f"ci:{{SHA}}{digest}\n")
    options = ["-i", "127.0.0.1", "-p", "PORT", "-P", directory / "users", "-a", "list,download", "--hash-algo=md5"]
    command = [
        sys.executable,
        "-m",
        "pypiserver",
        "run",
        *options,
        "--fallback-url",
        usual_index(),
        directory / "files",
    ]
    with serving(command, env=tools) as address:
        yield address


@pytest.fixture
def tfrig(tmp_path, x86_64, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    command = Command(tmp_path, tmp_path / "root", tmp_path / "cache").at(tmp_path / "project")
    write(command.directory, {"tfrig.yml": "tensorflow: '1.4'\npackages: [acme-core]\n"})
    return command


def locked(tfrig):
    (path,) = tfrig.directory.glob("locks/*.lock.txt")
    assert PASSWORD not in path.read_text() and "127.0.0.1" not in path.read_text()
    return read_lock(path).packages["acme-core"]


def test_pip_conf_and_netrc_lead_to_the_index_and_the_proxy(tfrig, index, tools, tmp_path):
    log = tmp_path / "proxy.log"
    command = [
        sys.executable,
        "-m",
        "proxy",
        "--port",
        "PORT",
        "--num-workers=1",
        "--num-acceptors=1",
        "--log-file",
        log,
    ]
    with serving(command, env=tools) as proxy:
        write(tmp_path, {".pip/pip.conf": f"[global]\nindex-url = http://{index}/simple\nproxy = http://{proxy}"})
        variables = {"no_proxy": "10.0.0.0/8", "NO_PROXY": "10.0.0.0/8"}
        assert tfrig.problem("lock", variables=variables)["code"] in ("registry-denied", "registry-unreachable")
        write(tmp_path, {".netrc": f"machine 127.0.0.1 login ci password {PASSWORD}"})
        tfrig("install", variables=variables)
    assert locked(tfrig) == "1.0+corp" and index in log.read_text()
    write(tmp_path, {".pip/pip.conf": f"[global]\nindex-url = http://{index}/simple"})
    assert tfrig.problem("lock", "--as-of=2020-01-01")["code"] == "index-undated"


def test_an_extra_index_of_uv_toml_gets_its_login_from_uvs_variables(tfrig, index, tools, tmp_path):
    write(tmp_path, {".config/uv/uv.toml": f'[[index]]\nname = "corp"\nurl = "http://{index}/simple"'})
    tfrig("lock", variables={"UV_INDEX_CORP_USERNAME": "ci", "UV_INDEX_CORP_PASSWORD": PASSWORD})
    assert locked(tfrig) == "1.0+corp"
    (tmp_path / ".config/uv/uv.toml").unlink()
    assert tfrig.problem("lock") and locked(tfrig) == "1.0+corp"


def test_the_password_may_come_from_keyring(tfrig, index, tmp_path):
    write(tmp_path, {"bin/keyring": f'#!/bin/sh\n[ "$4" = ci ] && echo {PASSWORD}'})
    (tmp_path / "bin/keyring").chmod(0o755)
    variables = {"UV_DEFAULT_INDEX": f"http://ci@{index}/simple", "UV_KEYRING_PROVIDER": "subprocess"}
    tfrig("lock", variables={**variables, "PATH": f"{tmp_path}/bin:{os.environ['PATH']}"})
    assert locked(tfrig) == "1.0+corp"


def test_existing_scanners_read_the_exports(tfrig, tools):
    write(tfrig.directory, {"tfrig.yml": "tensorflow: '2.15'"})
    tfrig("lock")
    tfrig("export", "pylock", "-o", "audit/")
    audit = [sys.executable, "-m", "pip_audit", "--dry-run", "--locked", tfrig.directory / "audit"]
    assert "would have audited" in subprocess.check_output(audit, env=tools, stderr=subprocess.STDOUT, text=True)
    tfrig("export", "cyclonedx", "-o", "bill.json")
    convert = [program("syft", "1"), "convert", tfrig.directory / "bill.json", "-o", "purls"]
    assert "pkg:pypi/numpy@" in subprocess.check_output(convert, env={"SYFT_CHECK_FOR_APP_UPDATE": "false"}, text=True)
