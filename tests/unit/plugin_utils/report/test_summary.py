import json
from dataclasses import replace

import pytest

from plugins.module_utils.common.checks import Check
from plugins.module_utils.common.errors import Problem
from plugins.module_utils.common.text import Set, Words, parts_of, text
from plugins.module_utils.ops.cleaner import Cleaned, Spared, generation_title
from plugins.plugin_utils.adapter.words import PlaybookWords
from plugins.plugin_utils.catalog.loader import shipped_catalog
from plugins.plugin_utils.doctor.evidence import Finding
from plugins.plugin_utils.lockfile.text import read_lock
from plugins.plugin_utils.report.details import Kind, details
from plugins.plugin_utils.report.fleet import updated_memory
from plugins.plugin_utils.report.host import host_report
from plugins.plugin_utils.report.summary import summary
from plugins.plugin_utils.workflow import goals
from plugins.plugin_utils.workflow.host_result import HostResult
from plugins.plugin_utils.workflow.results import Assembled, Failed, Live, Locked, Named, Verified
from plugins.plugin_utils.workflow.rollback import RolledBack
from tests.support.playbooks import CHECKOUT

NAMED = Named(None, "default")
FIX = text(Set("wheel", "official"), ".")


@pytest.fixture(scope="module")
def lock():
    return read_lock(CHECKOUT / "tests/fixtures/format-1.lock.txt")


def live(lock, switched):
    locked = Locked.after(NAMED, lock, "a.lock.txt", written=switched, warnings=(Problem("odd", "It is odd.", FIX),))
    checks = (Check("import", "passed", ""), Check("import-acme", "skipped", "it has no module"))
    return Live(Verified(Assembled(locked, 1), checks), path="/root/envs/default", switched=switched)


def lines_of(env, goal):
    return details(HostResult("a", goal, envs=(env,)), env)


def test_a_slower_tuning_is_told_only_when_its_stack_goes_live(lock):
    tuning = next(tuning for tuning in shipped_catalog().tunings if tuning.slower)
    lock = replace(lock, optimizations=(tuning.reason,))
    (slower,) = [line for line in lines_of(live(lock, True), goals.INSTALL) if line.kind is Kind.SLOWER]
    assert Set("wheel", "official") in parts_of(slower.text)
    kinds = {line.kind for line in lines_of(live(lock, False), goals.INSTALL)}
    assert kinds == {Kind.CHECKED, Kind.NOT_CHECKED, Kind.WARNING, Kind.USAGE}


def test_a_report_is_plain_data_in_the_adapters_words(lock):
    finding = Finding("broken", "It is broken.", FIX, "a log")
    failed = Failed(Named(None, "other"), "failed", (finding,))
    host = HostResult("a", goals.INSTALL, envs=(live(lock, True), failed))
    report = host_report(host, PlaybookWords())
    assert json.loads(json.dumps(report)) == report
    assert report["envs"]["default"]["warnings"][0]["fix"] == "Set tfrig_wheel: official."
    assert report["envs"]["other"]["problems"] == [
        {"code": "broken", "message": "It is broken.", "fix": "Set tfrig_wheel: official.", "evidence": "a log"}
    ]
    assert "a (other): It is broken.\n  Evidence: a log\n  Set tfrig_wheel: official." in summary(host, PlaybookWords())


def test_a_rollback_reports_its_differences_among_its_changes(lock):
    env = RolledBack(Locked.after(NAMED, lock), 1, lock, True, False, differences="first", changes=("second",))
    report = host_report(HostResult("a", goals.ROLLBACK, envs=(env,)), Words())
    assert report["envs"]["default"]["changes"] == ["first", "second"]


def test_the_page_forgets_an_environment_whose_live_generation_was_removed():
    cleaned = Cleaned([generation_title(2, "gone")], 0, 0, [Spared("in use")], [])
    report = host_report(HostResult("a", goals.UNINSTALL, cleaned=cleaned), Words())
    assert report["cleaned"]["spared"] == ["in use"]
    memory = {"a": {name: {"live": {"generation": 2}} for name in ("gone", "kept")}}
    assert list(updated_memory(memory, report)) == ["kept"]
