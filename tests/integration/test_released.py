"""What the last release wrote, and playbooks written for it, under today's code. The tests run in order."""

import json
import re
import shutil
import subprocess
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from tests.support.playbooks import CHECKOUT, role, run_play
from tests.support.releases import FIRST, checkout_of

pytestmark = pytest.mark.long
TRAINS = "import tensorflow as tf; print(tf.Session().run(tf.constant(6) * 7))"


def with_the_keys_of(old, new):
    """A release may add keys. It may not drop one, change its value or lengthen a list."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: with_the_keys_of(old[key], value) for key, value in new.items() if key in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(with_the_keys_of, old, new))
    return new


@pytest.fixture(scope="module")
def site(playbook_in, tmp_path_factory, x86_64):
    directory = tmp_path_factory.mktemp("site")
    old = checkout_of(FIRST, directory / "old")
    playbook = partial(playbook_in(directory), tensorflow="1.4")
    playbook("gpu_box.yml", checkout=old, packages=["toml"]).succeeded()
    first = playbook("gpu_box.yml", checkout=old).succeeded()
    playbook("bundle.yml", checkout=old).succeeded()
    return SimpleNamespace(
        directory=directory, old=old, playbook=playbook, lock=Path(first.env["lock"]), link=Path(first.env["path"])
    )


@pytest.mark.parametrize(
    "command",
    ["plan.yml", "lock.yml", "verify.yml", "rollback.yml --check", "gc.yml --check", "doctor.yml"],
)
def test_its_store_and_lock_give_the_same_report(command, site):
    before = site.lock.read_bytes()
    old, new = (site.playbook(*command.split(), checkout=each).succeeded() for each in (site.old, CHECKOUT))
    for check in (check for each in (old, new) for env in each.report["envs"].values() for check in env["checks"]):
        del check["detail"]  # It has losses.
    assert with_the_keys_of(old.report, new.report) == old.report
    assert new.changed == old.changed and site.lock.read_bytes() == before


def test_its_store_rolls_back_and_installs(site):
    assert site.playbook("rollback.yml", check_hashes=True).succeeded().env["generation"] == 1
    assert subprocess.check_output([site.link / "bin/python", "-c", f"import toml; {TRAINS}"], text=True) == "42\n"
    outcome = site.playbook("gpu_box.yml", frozen=True).succeeded()
    assert outcome.env["generation"] == 3 and "installing" not in outcome.output
    assert not site.playbook("gpu_box.yml", frozen=True).succeeded().changed


def test_its_bundle_installs_with_no_network(site, tmp_path, dead_url):
    places = {name: tmp_path / name for name in ("root", "lock_dir", "cache_dir")}
    env = site.playbook("gpu_box.yml", bundle="tfrig-bundle.tar", proxy=dead_url, **places).succeeded().env
    assert env["status"] == "ok" and Path(env["lock"]).read_bytes() == site.lock.read_bytes()


def test_its_playbooks_run_unchanged_on_todays_roles(site, tmp_path):
    for path in site.old.glob("playbooks/*.yml"):
        shutil.copy(path, tmp_path)
    collections = {"ANSIBLE_COLLECTIONS_PATH": str(CHECKOUT / "playbooks/collections")}
    playbook = partial(
        site.playbook, checkout=tmp_path, environment=collections, root=tmp_path / "root", lock_dir=tmp_path / "locks"
    )
    assert [playbook(f"{name}.yml").succeeded().report["status"] for name in ("plan", "lock")] == ["planned"] * 2
    assert (
        playbook("gpu_box.yml").succeeded().env["components"] == {} and not playbook("gpu_box.yml").succeeded().changed
    )
    assert playbook("gpu_box.yml", packages=["toml"]).succeeded().env["generation"] == 2
    for name in ("verify", "rollback", "doctor", "bundle", "gc", "uninstall"):
        playbook(f"{name}.yml").succeeded()
    assert not (tmp_path / "root").exists()


def test_the_examples_of_its_manual_run_unchanged(site, tmp_path):
    tasks, play = re.findall(r"```yaml\n(.*?)```", (site.old / "docs/playbooks.md").read_text(), re.DOTALL)
    playbook = partial(site.playbook.func, *site.playbook.args, cache_dir=site.playbook.keywords["cache_dir"])
    places = {"root": tmp_path / "root", "lock_dir": tmp_path / "locks", "hardware": {"gpus": []}}
    run_play(playbook, site.directory, {"tasks": yaml.safe_load(tasks)}, **places).succeeded()
    outcome = run_play(playbook, site.directory, yaml.safe_load(play)[0], **places).succeeded()
    assert re.search(rf"cuDNN 8\.9\.4\S* is in {tmp_path}/root/store/\S+/nvidia/cudnn/lib", outcome.output)


def test_the_probe_and_the_results_of_roles_keep_their_keys(site):
    tasks = [
        {
            "tfrig.stack.probe": {
                "root": str(site.link.parents[1]),
                "environments": ["default"],
                "detail": "{{ item }}",
            },
            "loop": ["drift", "history"],
            "register": "probed",
        }
    ]
    tasks += [
        role("python"),
        {"copy": {"content": "{{ [probed.results, tfrig_python_result] | to_json }}", "dest": "told.json"}},
    ]
    told = []
    for checkout in (site.old, CHECKOUT):
        collections = {"ANSIBLE_COLLECTIONS_PATH": str(checkout / "playbooks/collections")}
        run_play(site.playbook, site.directory, {"tasks": tasks}, environment=collections).succeeded()
        told.append(json.loads((site.directory / "told.json").read_text()))
    assert with_the_keys_of(told[0], told[1]) == told[0]
