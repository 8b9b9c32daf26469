"""Archives that reach outside their directory, and names that a shell or a template would act on."""

import json
import subprocess

import pytest

from tests.support.apt_repository import build_deb, build_tarball
from tests.support.playbooks import run_playbook
from tests.support.small_stack import TRAIN, wheel

ALL = ("dots", "absolute", "link", "through a link")
#: A wheel holds no links, and dpkg-deb cannot be made to write the others.
TRICKS = {"wheel": ALL[:2], "conda": ALL[:3], "tarball": ALL, "deb": ("link",)}
CONDA_INFO = {"info/index.json": json.dumps({"name": "evil", "version": "1", "build": "0"}).encode()}


def conda_package(files, directory):
    return build_tarball(directory / "evil.tar.bz2", {**CONDA_INFO, **files}).read_bytes()


@pytest.mark.parametrize(
    ("kind", "trick"),
    [
        pytest.param(kind, trick, marks=() if trick == tricks[-1] else pytest.mark.long)
        for kind, tricks in TRICKS.items()
        for trick in tricks
    ],
)
def test_an_archive_that_leads_outside_is_refused(kind, trick, box, tmp_path):
    outside = tmp_path / "escaped"
    climbing = "../" * 20 + str(tmp_path)[1:]
    files = {
        "dots": {f"{climbing}/escaped": b"x"},
        "absolute": {str(outside): b"x"},
        "link": {"lib/libx.so": f"{climbing}/escaped"},
        "through a link": {"lib": climbing, "lib/escaped": b"x"},
    }[trick]
    if kind == "wheel":
        file = box.serve("evil", "1", wheel("evil", 1, files))
    elif kind == "conda":
        file = box.serve("evil", "1", conda_package(files, tmp_path), "linux-64/evil-1-0.tar.bz2", "conda", "cuda")
    else:
        path = build_deb(tmp_path, "evil", "1", files) if kind == "deb" else build_tarball(tmp_path / "evil.tgz", files)
        file = box.serve("evil", "1", path.read_bytes(), path.name, "nvidia", "cudnn")
    problem = box.refuses("install", **box.settings(2, more=[file]))
    assert problem["code"] in ("archive-unsafe", "install-failed") and "evil" in problem["message"]
    assert not outside.exists() and not list(box.root.glob("store/*evil*")) and box.trains() == 1


def test_micromamba_writes_through_no_link(box, tmp_path):
    """It puts a directory in the link's place, so nothing is left to refuse."""
    content = conda_package({"lib": str(tmp_path), "lib/escaped": b"x"}, tmp_path)
    file = box.serve("odd", "1", content, "linux-64/odd-1-0.tar.bz2", "conda", "cuda")
    box.install(1, more=[file], environment="odd")
    assert not (tmp_path / "escaped").exists() and (box.root / "envs/odd/opt/odd/lib/escaped").exists()


@pytest.mark.long
def test_odd_paths_stay_text(new_box, tmp_path):
    box = new_box(tmp_path / "-{{ 6 * 7 }} (touch x) [a] * & é #")
    box.install(1)
    venv = tmp_path / '-it\'s "$(touch x)" `touch x` {{ 1 }}'
    subprocess.run([box.link / "bin/tfrig-venv", venv], env={}, capture_output=True, check=True)
    script = '. "$1/bin/activate" && python -c "$2"'
    output = subprocess.check_output(["sh", "-c", script, "-", venv, TRAIN], env={}, cwd=tmp_path, text=True)
    assert output == "trained 1\n" and not (tmp_path / "x").exists()
    box.must("uninstall")
    assert not box.root.exists()


@pytest.mark.parametrize("text", ["it's", '"a"', "$(touch x)", "{{ 6 * 7 }}", "-rf"])
def test_odd_names_are_refused_as_they_were_typed(text, tmp_path):
    hosts = {"env": "tfrig_only", "package": "tfrig_packages", "version": "tfrig_tensorflow", "extra": "tfrig_with"}
    lines = [f"    {host}: {{{variable}: !unsafe {json.dumps(text)}}}" for host, variable in hosts.items()]
    lines.append(f"    key: {{tfrig_envs: {{{json.dumps(text)}: {{}}}}}}")
    (tmp_path / "hosts.yml").write_text("\n".join(["all:", "  hosts:", *lines]))
    outcome = run_playbook(tmp_path, "lock.yml", inventory=tmp_path / "hosts.yml", probe=False)
    assert [report["status"] for report in outcome.reports.values()] == ["refused"] * 5, outcome.output
    assert "42" not in json.dumps(outcome.reports) and not (tmp_path / "x").exists()
