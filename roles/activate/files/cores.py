"""Fits TensorFlow's settings to the cores that this process may really use. It is the module `_tfrig_cores`."""

import os

TYPE_CHECKING = False  # Importing typing would slow every start.
if TYPE_CHECKING:
    from typing import Collection, MutableMapping


def set_for_these_cores(variables: "MutableMapping[str, str]", system: str = "") -> None:
    """Set the variables that TFRIG_AT_START names, but for those that the user has set.

    A child may have other cores than its parent, so TFRIG_WAS_SET tells it which values were ours.
    `system` is the directory that holds proc and sys, if that is not the root.
    """
    for assignment in variables.pop("TFRIG_WAS_SET", "").split():
        name, __, value = assignment.partition("=")
        if variables.get(name) == value:
            del variables[name]
    cpus = os.sched_getaffinity(0)
    usable = min(len(cpus), quota(system) or len(cpus))
    ours = {}
    for name in variables["TFRIG_AT_START"].split():
        value = "" if name in variables else value_for(name, cpus, usable, system)
        if value:
            ours[name] = value
    if ours:
        variables.update(ours)
        variables["TFRIG_WAS_SET"] = " ".join(f"{name}={value}" for name, value in ours.items())


def value_for(name: str, cpus: "Collection[int]", usable: int, system: str) -> str:
    """Return the value for one variable, or an empty text to leave it unset. `usable` is `cpus` within the quota."""
    if name == "OMP_NUM_THREADS":  # Two threads of one core share its vector units.
        return str(min(usable, physical_cores(cpus, system)))
    if name == "MKL_DEBUG_CPU_TYPE":  # On Intel's own CPUs, it would keep MKL from AVX-512.
        return "5" if "AuthenticAMD" in _read_start(f"{system}/proc/cpuinfo") else ""
    if name == "TF_ENABLE_ONEDNN_OPTS":
        return "1" if onednn_counts_cores(_read_start(f"{system}/proc/cpuinfo")) else ""
    return str(usable) if usable < len(cpus) else ""  # TensorFlow sees the affinity itself.


def onednn_counts_cores(cpuinfo: str) -> bool:
    """Return whether the oneDNN of TensorFlow 2.5 and 2.6 can count this machine's cores. It breaks if not.

    It asks only Intel's CPUs, by a question that a hypervisor may hide.
    """
    return {"GenuineIntel", "xtopology"} <= set(cpuinfo.split())


def physical_cores(cpus: "Collection[int]", system: str) -> int:
    """Return the number of cores to which these logical CPUs belong."""
    cores = {
        _read_start(f"{system}/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list") or cpu for cpu in cpus
    }
    return len(cores)


def quota(system: str) -> int:
    """Return the tightest limit of this process's control groups and those above, in whole cores, or 0 for none."""
    limits = []
    for line in _read_start(f"{system}/proc/self/cgroup").splitlines():
        __, controllers, path = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        steps = path.rstrip("/").split("/")
        for depth in range(len(steps)):
            directory = f"{system}/sys/fs/cgroup/{controllers}{'/'.join(steps[: depth + 1])}"
            names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            numbers = " ".join(_read_start(f"{directory}/{name}") for name in names).split()
            if len(numbers) == 2 and numbers[0].isdigit():
                runtime, period = map(int, numbers)
                limits.append((runtime + period - 1) // period)
    return min(limits, default=0)


def _read_start(path: str) -> str:
    """Return the first 4 kB of a file, or an empty text if it cannot be read."""
    try:
        with open(path, "rb") as stream:
            return stream.read(4096).decode(errors="replace").strip()
    except OSError:
        return ""
