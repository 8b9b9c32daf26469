"""Many declared hosts, none of which is contacted. The scenario `fleet` has real ones."""

import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from plugins.plugin_utils.report.fleet import fleet_page
from tests.support.playbooks import run_playbook
from tests.support.releases import NEWEST

MARKUP = "../<img src=x onerror=document.title='struck'>"
HOSTS = {
    "new-1": {"tfrig_hardware": {"gpus": [{"arch": "8.6"}]}},
    "new-2": {"tfrig_hardware": {"gpus": [{"arch": "8.6"}]}},
    "old": {"tfrig_hardware": {"gpus": [{"arch": "3.7"}]}},
    MARKUP: {"tfrig_tensorflow": "<b>2</b>"},
}


def inventory(directory, hosts, **shared):
    (directory / "hosts.json").write_text(json.dumps({"all": {"hosts": hosts, "vars": shared}}))
    return directory / "hosts.json"


@pytest.fixture
def planned(tmp_path):
    return run_playbook(tmp_path, "plan.yml", inventory=inventory(tmp_path, HOSTS), probe=False)


def test_a_class_is_planned_once_and_a_latest_that_differs_is_told(planned, tmp_path):
    assert planned.output.count("planning for") == 2
    assert f"latest is {NEWEST} on new-1, new-2; 2.14.1 on old" in " ".join(planned.output.split())
    assert re.findall(r"^(\S.*?): .*TensorFlow \d", planned.output.partition("PLAY RECAP")[2], re.MULTILINE) == [
        "new-1, new-2",
        "old",
    ]
    assert sorted(os.listdir(tmp_path)) == ["hosts.json", "reports"] and len(planned.reports) == 4
    page = (tmp_path / "reports/fleet.html").read_text()
    assert "&lt;img" in page and "<img" not in page and "<b>2</b>" not in page


@pytest.mark.long
def test_batches_stop_at_their_share_of_failures(playbook, tmp_path):
    """Under --check, on this machine. The second batch makes it two of five."""
    hosts = {name: {"tfrig_accelerator": "tpu"} if name in "ce" else {} for name in "abcdefghi"}
    shared = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable, "tfrig_tensorflow": "1.4"}
    shared |= {"tfrig_canary": 1, "tfrig_batch": "25%", "tfrig_max_failures": "34%"}
    reports = playbook("gpu_box.yml", "--check", inventory=inventory(tmp_path, hosts, **shared)).reports
    assert [name for name in hosts if reports[name]["status"] == "planned"] == ["a", "b", "d"]
    assert {reports[name]["problems"][0]["code"] for name in "fghi"} == {"rollout-stopped"}
    assert "c, e" in reports["f"]["problems"][0]["message"]


def test_two_controllers_make_one_lock(playbook_in, tmp_path):
    def lock(name):
        (tmp_path / name).mkdir()
        return playbook_in(tmp_path / name)("lock.yml", lock_dir=tmp_path / "locks", tensorflow="2.16").succeeded()

    with ThreadPoolExecutor() as pool:
        assert sorted(outcome.output.count("locking TensorFlow") for outcome in pool.map(lock, "ab")) == [0, 1]
    assert len(os.listdir(tmp_path / "locks")) == 2


@pytest.mark.long
def test_the_page_of_a_thousand_hosts_in_chromium(planned, tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium: apt install chromium")
    kinds = list(planned.reports.values())
    reports = [{**kinds[n % 4], "host": f"{kinds[n % 4]['host']}-{n:04}"} for n in range(1000)]
    page = tmp_path / "page.html"
    page.write_text(fleet_page(reports, set(), [], {}))

    def rendered(fragment):
        options = [
            "--headless",
            "--no-sandbox",
            "--disable-background-networking",
            f"--user-data-dir={tmp_path}/profile",
        ]
        options += ["--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom", f"{page.as_uri()}#{fragment}"]
        return subprocess.run(["chromium", *options], capture_output=True, text=True, check=True, timeout=120).stdout

    def rows(fragment):
        return len(re.findall(r'<tr data-status="\w+">', rendered(fragment)))

    assert "<title>tfrig: 1000 hosts</title>" in rendered("") and page.stat().st_size < 1_000_000
    assert [rows(""), rows("status=refused"), rows("text=SM37+2.14"), rows("text=-0007")] == [1000, 250, 250, 1]
