"""The modules, in the real Lmod and Environment Modules."""

import os
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.small_stack import TRAIN
from tools import debian

LMOD = "/usr/share/lmod/lmod/init/bash"


@pytest.fixture(scope="module")
def box(new_box, tmp_path_factory):
    """It has a second environment, whose name comes later in the alphabet."""
    box = new_box(tmp_path_factory.mktemp("modules") / "root")
    box.install(1, environment="other")
    return box


@pytest.fixture(params=["lmod", "environment-modules"])
def shell(request, tmp_path):
    """Return a function that starts a bash with `module` and `trains`. The packages conflict, so one is unpacked."""
    if not os.path.exists(LMOD):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Lmod: apt install lmod")
    start = f". {LMOD}"
    if request.param != "lmod":
        request.getfixturevalue("container_environment")
        program = debian.unpacked("environment-modules", "main") / "usr/lib/modulecmd.tcl"
        start = f'module() {{ eval "$(tclsh {shlex.quote(str(program))} bash "$@")"; }}'

    def started(box, script):
        script = f'{start}; trains() {{ python -B -c "{TRAIN}" 2>&1 | cut -c9-; }}; module use "$1"; {script}'
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        variables = {"PATH": os.defpath, "HOME": str(tmp_path)}
        return subprocess.Popen(["bash", "-c", script, "-", box.root / "modules"], env=variables, **streams)

    return started


def output_of(process):
    return process.communicate("\n")[0].split()


def test_a_version_stays_with_its_generation_until_gc_is_told_otherwise(box, shell):
    box.install(70, release="2.15.1")
    job = shell(
        box, "was=$PATH; module load tfrig/default; trains; read; trains; module purge; [ ${#PATH} = ${#was} ]; echo $?"
    )
    assert job.stdout.readline() == "70\n"
    box.install(71, release="2.18.1")
    cleaned = box.must("gc", keep=0)["report"]["cleaned"]
    assert "tfrig/default/2.15.1" in " ".join(cleaned["spared"]) and output_of(job) == ["70", "0"]
    each = "for x in default/2.15.1 default/2.18.1 default; do module purge; module load tfrig/$x && trains; done"
    assert output_of(shell(box, each)) == ["70", "71", "71"]
    assert box.must("gc", keep=0, keep_modules=["default/2.15"])["report"]["cleaned"]["modules"] != [
        "tfrig/default/2.15.1"
    ]
    assert box.must("gc", keep=0, keep_modules=["2.1", "2.18"])["report"]["cleaned"]["modules"] == [
        "tfrig/default/2.15.1"
    ]
    assert output_of(shell(box, each)) == ["71", "71"]


@pytest.mark.long
def test_a_version_follows_a_change_within_its_release_and_a_rollback(box, shell):
    box.install(72, release="2.18.1")
    box.install(73, release="2.18.1")
    job = shell(box, "module load tfrig/default/2.18.1; trains; read; trains")
    assert job.stdout.readline() == "73\n"
    box.must("rollback")
    assert output_of(shell(box, "module load tfrig/default/2.18.1; trains")) == ["72"] and output_of(job) == ["73"]


@pytest.mark.long
def test_classes_on_a_shared_root_load_their_own_by_one_name(box, shell, x86_64):
    def install(host, number, hardware_class=None):
        settings = box.settings(number, environment="mixed")
        if hardware_class:
            for path in Path(settings["lock_dir"]).glob("mixed.*"):
                path.rename(path.with_name(f"mixed.{hardware_class}.lock.txt"))
            settings["hardware"] = {"gpus": [], "cpu_flags": ["avx"]}
        return box.must("install", {"host": host}, shared_root=True, **settings)

    for host, number, *more in [("new", 80), ("old", 81, "x86_64-avx-nogpu"), ("new", 82)]:
        path = install(host, number, *more)["report"]["envs"]["mixed"]["path"]
        assert box.trains(Path(path)) == number and path.endswith("/mixed") == (host == "new")
        assert output_of(shell(box, "module load tfrig/mixed; trains")) == [str(number)], "both are this machine"
    assert install("old", 81, "x86_64-avx-nogpu")["calls"] == ["Probe"]
    box.must("uninstall", {"host": "old"}, only=["mixed"], force=True)
    assert box.trains(box.root / "envs/mixed") == 82 and (box.root / "modules/tfrig/mixed/live").exists()
    box.must("uninstall", {"host": "new"}, only=["mixed"], force=True)
    assert list(box.root.glob("*/mixed*")) + list(box.root.glob("modules/tfrig/mixed*")) == []


def test_the_links_of_an_older_root_give_way_to_the_directory(box):
    box.install(74)
    directory = box.root / "modules/tfrig/default"
    shutil.rmtree(directory)
    for ending in ("", ".lua"):
        Path(f"{directory}{ending}").symlink_to(f"{box.link}/share/tfrig/modulefile{ending}")
    box.install(74)
    assert (directory / "live").is_file() and not os.path.lexists(f"{directory}.lua")


@pytest.mark.long
def test_a_root_with_a_space(box, shell):
    moved = replace(box, root=box.root.with_name("my root"))
    moved.install(75, release="2.15.1")
    moved.install(1, environment="other")
    script = "for x in default default/live default/2.15.1; do module purge; module load tfrig/$x && trains; done"
    assert output_of(shell(moved, script)) == ["75"] * 3
