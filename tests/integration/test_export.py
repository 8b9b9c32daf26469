"""Exports that need no image, read by other people's tools."""

import hashlib
import json
import subprocess
from dataclasses import replace
from functools import partial

import pytest
import uv
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from packaging.pylock import Pylock

from plugins.plugin_utils.base.collection import read_toml
from plugins.plugin_utils.config.request import Request
from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.export.bill import bill_of_materials
from plugins.plugin_utils.lockfile.text import read_lock
from plugins.plugin_utils.sources.apt import AptRepository
from plugins.plugin_utils.sources.clients import Sources
from plugins.plugin_utils.sources.licences import licences_of
from tests.support.command import Command
from tests.support.git_projects import commit, project
from tests.support.playbooks import TRAIN, run_playbook
from tests.support.small_stack import wheel
from tools import debian
from tools.conda_programs import program

ODD = '</script>"&${HOME}'


@pytest.fixture(scope="module")
def tfrig(tmp_path_factory, cache_dir):
    """A project that is only locked, with a wheel of the user's and a package from git."""
    directory = tmp_path_factory.mktemp("export")
    commit(directory / "paper", project("paper", 42))
    own = directory / "own-1.0-py3-none-any.whl"
    own.write_bytes(wheel("own", "1.0", {"own.py": ""}, more=f"License: {ODD}\n"))
    (directory / "project").mkdir()
    settings = {"tensorflow": "2.15", "packages": [str(own), f"git+{(directory / 'paper').as_uri()}"]}
    (directory / "project/tfrig.yml").write_text(json.dumps({"name": "thesis", **settings}))
    command = Command(directory / "project", directory / "root", cache_dir)
    assert command.env("export", "pylock", status=1)["problems"][0]["code"] == "lock-missing"
    command("lock")
    return command


def lock_of(tfrig):
    return read_lock(next(tfrig.directory.glob("locks/*.lock.txt")))


def test_the_bill_is_valid_and_has_every_file_with_its_hash_and_licence(tfrig):
    exported = tfrig.env("export", "cyclonedx")["export"]
    text = (tfrig.directory / "thesis.cdx.json").read_text()
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None and not tfrig.root.exists()
    assert exported["digest"] == f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"
    listed = {each["hashes"][0]["content"]: each for each in json.loads(text)["components"]}
    assert listed.keys() == {file.sha256 for file in lock_of(tfrig).files}
    named = {each["name"]: each for each in listed.values()}
    assert [name for name, each in named.items() if "licenses" not in each] == ["paper"]
    assert named["own"]["licenses"] == [{"license": {"name": ODD}}] and named["uv"]["scope"] == "excluded"
    assert named["openssl"]["licenses"] == [{"license": {"id": "Apache-2.0"}}]
    assert tfrig.env("export", "cyclonedx", "--set=proxy=127.0.0.1:1")["export"] == exported


def test_a_stale_lock_or_anothers_file_is_refused_and_nothing_is_left(tfrig, tmp_path):
    copy = tfrig.at(tmp_path)
    (tmp_path / "locks").symlink_to(tfrig.directory / "locks")
    (tmp_path / "tfrig.yml").write_text((tfrig.directory / "tfrig.yml").read_text())
    (tmp_path / "pylock.toml").write_text("# mine")
    assert "did not write it" in copy("export", "pylock", status=1).stderr
    assert "pylock.NAME.toml" in copy("export", "pylock", "-o", "lock.toml", status=1).stderr
    assert "--base" in copy("export", "oci", status=1).stderr
    assert "not the archive of an image" in copy("export", "oci", "--base=tfrig.yml", status=1).stderr
    (tmp_path / "tfrig.yml").write_text('{name: thesis, tensorflow: "2.16"}')
    assert copy.env("export", "cyclonedx", status=1)["problems"][0]["code"] == "lock-stale"
    assert {path.name for path in tmp_path.iterdir()} == {"locks", "tfrig.yml", "pylock.toml"}


def test_the_python_lock_is_valid_and_says_what_it_cannot_hold(tfrig):
    (warning,) = tfrig.env("export", "pylock")["warnings"]
    read = Pylock.from_dict(read_toml((tfrig.directory / "pylock.toml").read_text()))
    assert {each.name for each in read.packages} == lock_of(tfrig).packages.keys()
    assert warning["code"] == "export-partial" and all(x in warning["message"] for x in read.tool["tfrig"]["not-held"])


@pytest.mark.long
def test_uv_installs_the_python_lock_and_it_trains(tfrig, tmp_path):
    tfrig("export", "pylock", "-o", f"{tmp_path}/")
    for words in (["venv", f"--python={program('python', '3.11')}"], ["pip", "install", "-r", "pylock.toml"]):
        subprocess.run([uv.find_uv_bin(), *words, "--system-certs", "--cache-dir=cache"], cwd=tmp_path, check=True)
    script = f"import own, paper{TRAIN}"
    assert subprocess.check_output([tmp_path / ".venv/bin/python", "-c", script], text=True) == "trained 2.15.1\n"


@pytest.mark.long
def test_syft_reads_the_bill(tfrig, tmp_path):
    tfrig("export", "cyclonedx", "-o", tmp_path / "bill.json")
    command = [program("syft", "1"), "convert", tmp_path / "bill.json", "--output=syft-json"]
    found = json.loads(subprocess.check_output(command, env={"SYFT_CHECK_FOR_APP_UPDATE": "false", "HOME": tmp_path}))
    kinds = {(each["name"], each["version"]): each["type"] for each in found["artifacts"] if each["purl"]}
    assert kinds == {(x.name, x.version): "conda" if x.source == "conda" else "python" for x in lock_of(tfrig).files}


@pytest.mark.long
def test_the_playbook_writes_each_class_once(tmp_path, x86_64):
    hosts = {name: {"tfrig_hardware": {"gpus": gpus}} for name, gpus in {"a": [], "b": [], "c": ["T4"]}.items()}
    (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": hosts}}))
    run = partial(run_playbook, tmp_path, inventory=tmp_path / "hosts.json", probe=False, tensorflow="2.15")
    run = partial(run, cache_dir=tmp_path / "cache", export="cyclonedx")
    run("lock.yml").succeeded()
    refused = run("export.yml", export_path="one.json")
    assert refused.status and "there are 2 locks" in refused.output and not (tmp_path / "one.json").exists()
    first, second = (run("export.yml", export_path="bills/").succeeded() for __ in "ab")
    assert first.changed and first.output.count("reading the licences") == 2 and "changed=1" not in second.output
    cuda = json.loads((tmp_path / "bills/default.x86_64-avx2-sm75.cdx.json").read_text())["components"]
    assert "NVIDIA" in str(next(each["licenses"] for each in cuda if "cudnn" in each["name"]))
    assert len(list(tmp_path.glob("bills/*"))) == 2


@pytest.mark.long
def test_a_debian_package_has_its_purl_and_licences(tfrig, tmp_path, container_environment):
    given = {"tfrig_mirrors": {"debian": debian.url()}, "tfrig_cache_dir": str(tmp_path)}
    sources = Sources(parse_settings(given, None, local=True), tmp_path)
    file = AptRepository(replace(debian.NON_FREE, source="debian", area="main"), sources).find("libzstd1", "*", "rocm")
    lock = lock_of(tfrig)
    lock = replace(lock, files=(file, lock.wheel))
    bill = json.loads(bill_of_materials("x", lock, licences_of(lock, Request(), sources)[0]))
    (listed,) = (component for component in bill["components"] if component["name"] == "libzstd1")
    assert listed["purl"].startswith("pkg:deb/debian/libzstd1@") and "BSD-3-clause" in str(listed["licenses"])
