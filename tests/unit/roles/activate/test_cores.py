import os

import pytest

from roles.activate.files.cores import set_for_these_cores

NAMES = "OMP_NUM_THREADS TF_NUM_INTRAOP_THREADS"
VERSION_2 = {"proc/self/cgroup": "0::/pod/job", "sys/fs/cgroup/pod/cpu.max": "250000 100000"}
VERSION_2["sys/fs/cgroup/pod/job/cpu.max"] = "max 100000"
VERSION_1 = {
    "proc/self/cgroup": "5:memory:/\n4:cpu,cpuacct:/docker/1",
    "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "200000",
}
VERSION_1["sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us"] = "100000"


@pytest.fixture
def threads(tmp_path, monkeypatch):
    """On 8 cores with 2 threads each."""

    def set_for(files=(), cpus=range(16), **variables):
        siblings = {
            f"sys/devices/system/cpu/cpu{n}/topology/thread_siblings_list": f"{n % 8},{n % 8 + 8}" for n in range(16)
        }
        for name, text in {**siblings, **dict(files)}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(cpus))
        variables["TFRIG_AT_START"] = NAMES
        set_for_these_cores(variables, str(tmp_path))
        set_for.variables = variables
        return [variables.get(name) for name in NAMES.split()]

    return set_for


def test_they_follow_the_physical_cores_the_affinity_and_the_quota(threads):
    assert threads() == ["8", None]
    assert threads(cpus=[0, 1, 8]) == ["2", None]
    assert threads(VERSION_2) == ["3", "3"]
    assert threads(VERSION_1) == ["2", "2"]


def test_the_users_own_setting_wins(threads):
    assert threads(VERSION_2, OMP_NUM_THREADS="12") == ["12", "3"]


def test_a_child_with_other_cores_does_not_keep_its_parents(threads):
    threads()
    inherited = threads.variables
    assert threads(cpus=[3], **inherited) == ["1", None]
    assert threads(cpus=[3], **{**inherited, "OMP_NUM_THREADS": "5"}) == ["5", None]


@pytest.mark.parametrize(("vendor", "value"), [("AuthenticAMD", "5"), ("GenuineIntel", None)])
def test_mkl_is_told_its_kernels_only_on_amds_cpus(vendor, value, tmp_path):
    (tmp_path / "proc").mkdir()
    (tmp_path / "proc/cpuinfo").write_text(f"processor: 0\nvendor_id: {vendor}\n")
    variables = {"TFRIG_AT_START": "MKL_DEBUG_CPU_TYPE"}
    set_for_these_cores(variables, str(tmp_path))
    assert variables.get("MKL_DEBUG_CPU_TYPE") == value


@pytest.mark.parametrize(
    ("vendor", "flags", "value"),
    [("GenuineIntel", "avx2 xtopology", "1"), ("GenuineIntel", "avx2", None), ("AuthenticAMD", "avx2 xtopology", None)],
)
def test_an_old_onednn_is_on_only_where_it_can_count_the_cores(vendor, flags, value, tmp_path):
    (tmp_path / "proc").mkdir()
    (tmp_path / "proc/cpuinfo").write_text(f"processor\t: 0\nvendor_id\t: {vendor}\nflags\t\t: fpu {flags}\n")
    variables = {"TFRIG_AT_START": "TF_ENABLE_ONEDNN_OPTS"}
    set_for_these_cores(variables, str(tmp_path))
    assert variables.get("TF_ENABLE_ONEDNN_OPTS") == value
