"""Fits TensorFlow's settings to the cores that this process may really use. It is the module `_tfrig_cores`."""

import os

TYPE_CHECKING = False  # Importing typing would slow every start.
if TYPE_CHECKING:
    from typing import Iterable, MutableMapping


def set_for_these_cores(variables: "MutableMapping[str, str]", system: str = "") -> None:
    """Sets the variables that TFRIG_AT_START names, but for those that the user has set.

    A child may have other cores than its parent. TFRIG_WAS_SET tells it which values were ours.
    """
    for name, __, value in (pair.partition("=") for pair in variables.pop("TFRIG_WAS_SET", "").split()):
        if variables.get(name) == value:
            del variables[name]
    cpus = os.sched_getaffinity(0)
    usable, ours = min(len(cpus), quota(system) or len(cpus)), {}
    for name in (name for name in variables["TFRIG_AT_START"].split() if name not in variables):
        if name == "OMP_NUM_THREADS":  # Two threads of one core share its vector units.
            ours[name] = str(min(usable, physical_cores(cpus, system)))
        elif name == "MKL_DEBUG_CPU_TYPE":  # On Intel's own CPUs, it would keep MKL from AVX-512.
            ours.update({name: "5"} if "AuthenticAMD" in _text(f"{system}/proc/cpuinfo") else {})
        elif name == "TF_ENABLE_ONEDNN_OPTS":
            ours.update({name: "1"} if onednn_counts_cores(_text(f"{system}/proc/cpuinfo")) else {})
        elif usable < len(cpus):  # TensorFlow sees the affinity itself.
            ours[name] = str(usable)
    if ours:
        variables.update(ours, TFRIG_WAS_SET=" ".join(map("=".join, ours.items())))


def onednn_counts_cores(cpuinfo: str) -> bool:
    """That of 2.5 and 2.6 asks only Intel's CPUs, by a question that a hypervisor may hide. It breaks on no answer."""
    return {"GenuineIntel", "xtopology"} <= set(cpuinfo.split())


def physical_cores(cpus: "Iterable[int]", system: str) -> int:
    return len(
        {_text(f"{system}/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list") or cpu for cpu in cpus}
    )


def quota(system: str) -> int:
    """The tightest limit of this process's control groups and those above them, in whole cores. 0 is none."""
    limits = []
    for line in _text(f"{system}/proc/self/cgroup").splitlines():
        __, controllers, path = line.split(":", 2)
        steps = path.rstrip("/").split("/") if not controllers or "cpu" in controllers.split(",") else []
        for depth in range(len(steps)):
            directory = f"{system}/sys/fs/cgroup/{controllers}{'/'.join(steps[: depth + 1])}"
            names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            numbers = " ".join(_text(f"{directory}/{name}") for name in names).split()
            if len(numbers) == 2 and numbers[0].isdigit():
                limits.append(-(-int(numbers[0]) // int(numbers[1])))
    return min(limits, default=0)


def _text(path: str) -> str:
    try:
        with open(path, "rb") as stream:
            return stream.read(4096).decode(errors="replace").strip()
    except OSError:
        return ""
