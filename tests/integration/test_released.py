"""What the first release has stored, opened by today's code."""

import json
import subprocess
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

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


def without_prose(data):
    """Return a report less its sentences, which a release may reword. A check's `detail` also has losses."""
    if isinstance(data, dict):
        return {key: without_prose(value) for key, value in data.items() if key not in ("message", "fix", "detail")}
    if isinstance(data, list):
        return [without_prose(item) for item in data]
    return data


@pytest.fixture(scope="module")
def site(playbook_in, tmp_path_factory, x86_64):
    """The tests that share it leave its environment and its lock as they are."""
    return old_site(playbook_in, tmp_path_factory.mktemp("site"))


def old_site(playbook_in, directory):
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
    assert without_prose(with_the_keys_of(old.report, new.report)) == without_prose(old.report)
    assert new.changed == old.changed and site.lock.read_bytes() == before


def test_its_store_rolls_back_and_installs(playbook_in, tmp_path, x86_64):
    site = old_site(playbook_in, tmp_path)
    assert site.playbook("rollback.yml", check_hashes=True).succeeded().env["generation"] == 1
    assert subprocess.check_output([site.link / "bin/python", "-c", f"import toml; {TRAINS}"], text=True) == "42\n"
    outcome = site.playbook("gpu_box.yml", frozen=True).succeeded()
    assert outcome.env["generation"] == 3 and "installing" not in outcome.output
    assert not site.playbook("gpu_box.yml", frozen=True).succeeded().changed


def test_its_bundle_installs_with_no_network(site, tmp_path, dead_url):
    places = {name: tmp_path / name for name in ("root", "lock_dir", "cache_dir")}
    env = site.playbook("gpu_box.yml", bundle="tfrig-bundle.tar", proxy=dead_url, **places).succeeded().env
    assert env["status"] == "ok" and Path(env["lock"]).read_bytes() == site.lock.read_bytes()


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
    for (drift, __), __ in told:
        del drift["environments"]["default"]["published"]  # The old modulefiles have yet to be moved.
    assert without_prose(with_the_keys_of(told[0], told[1])) == without_prose(told[0])
