"""With this machine's real dpkg, which has none of Ubuntu 24.04's SuiteSparse."""

import shutil
from types import SimpleNamespace

import pytest

from plugins.module_utils.common.lock import Needs, Stack
from plugins.module_utils.common.text import Words
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.report.host import env_report
from plugins.plugin_utils.workflow import goals
from plugins.plugin_utils.workflow.host_packages import check_host_packages
from plugins.plugin_utils.workflow.host_result import HostResult, Machine
from plugins.plugin_utils.workflow.results import Named, Planned

pytestmark = pytest.mark.skipif(not shutil.which("dpkg-query"), reason="needs dpkg")


@pytest.fixture
def report(catalog):
    def checked(rocm, packages=(), gpu=True, missing=None, contacts_host=True):
        probed = {"os": "ubuntu-22.04", "gpus": [{"vendor": "amd", "arch": "gfx90a"}] if gpu else []}
        hardware = parse_hardware(probed, {}, catalog)
        stack = Stack("2.15.0", "tensorflow-rocm", "3.10", "rocm", {"rocm": rocm})
        plan = Planned(Named(None, "default"), stack, Needs("2.28", [], None, ["gfx90a"], [], list(packages)), ())
        remote = SimpleNamespace(call=missing or (lambda operation: operation.run(None)))
        settings = SimpleNamespace(skip_checks=())
        session = SimpleNamespace(catalog=catalog, remote=remote, contacts_host=contacts_host, settings=settings)
        host = HostResult("a", goals.PLAN, machine=Machine(hardware, hardware, "", False), envs=(plan,))
        return env_report(check_host_packages(session, host).envs[0], Words())

    return checked


def bare(operation):
    return list(operation.needs)


def test_only_what_no_installed_package_provides_is_named(report):
    assert report("6.4.4", ["libc6", "libnothing1 | dpkg", "awk"])["problems"] == []
    (problem,) = report("6.4.4", ["libc6", "libnothing1 | libnothing2"])["problems"]
    assert problem["code"] == "host-package-missing" and problem["fix"].endswith("apt-get install libnothing1")


@pytest.mark.parametrize(
    ("rocm", "gpu", "kind", "packages"),
    [
        ("6.2.4", False, "problems", "libcholmod3 libsuitesparseconfig5"),
        ("5.4.3", True, "problems", "libstdc++-12-dev"),
        ("5.4.3", False, "warnings", "libstdc++-12-dev"),
        ("7.2.4", True, "warnings", "libstdc++-12-dev"),
    ],
)
def test_a_bare_host_is_told_what_rocm_needs(rocm, gpu, kind, packages, report):
    (problem,) = report(rocm, gpu=gpu, missing=bare)[kind]
    assert problem["fix"].endswith(f"apt-get install {packages}")


def test_a_host_that_is_not_contacted_gets_the_list_as_a_warning(report):
    found = report("6.1.5", contacts_host=False)
    assert found["status"] == "planned" and "libcholmod3" in found["warnings"][0]["message"]
