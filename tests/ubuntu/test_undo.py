"""After a failure or a kill, the host is as it was: packages, versions, holds, marks and files."""

import os
import random
import threading
from collections import Counter

import pytest

from tests.ubuntu.archive import NEW_KERNEL, OLD_KERNEL, TABLE
from tests.ubuntu.host import KilledError
from tests.ubuntu.test_choices import KERNEL, module_of, signed

KINDS = ("once", "always", "kill-module", "kill-tree", "kill-all", "kill-any-time")
STARTS = ((), signed("535-server"), ("nvidia-driver-535-server",), ("libnvidia-compute-580-server",))
#: The lock is free once the watchdog has done its work.
SETTLE = (
    "flock /run/tfrig-driver-change.lock true; while grep -qsa 'base[.]serve' /proc/[0-9]*/cmdline; do sleep 0.1; done"
)
RUNFILE = """
lib=/usr/lib/x86_64-linux-gnu; module=/lib/modules/$1/kernel/video; mkdir -p /var/lib/nvidia $module
echo old > $lib/libnvidia-ml.so.470.57; ln -s libnvidia-ml.so.470.57 $lib/libnvidia-ml.so.1
echo 'version: 470.57' > $module/nvidia.ko; echo x > '/usr/src/only listed'; chmod 4750 '/usr/src/only listed'
printf '470.57\\nNVIDIA\\n1: %s\\n123\\n1: %s\\n123\\n' '/usr/src/only listed' $module/nvidia.ko > /var/lib/nvidia/log
echo "#!/bin/sh
rm -r $lib/libnvidia-ml.so* /usr/src/only* $module/nvidia.ko /var/lib/nvidia \\$0" > /usr/bin/nvidia-uninstall
chmod +x /usr/bin/nvidia-uninstall
"""


def test_a_failed_install_while_a_kernel_waits_leaves_the_metapackages(host):
    host.start_from().shell("echo nvidia-utils-580-server=580.126.20-0ubuntu1 postinst configure > /broken")
    problem = host.refuses()
    assert problem.code == "driver-failed" and problem.fix.startswith("All was undone.")
    assert f"linux-image-{NEW_KERNEL}=" in host.shell("cat /steps") and host.packages().keys() >= KERNEL


def test_a_runfiles_driver_comes_back(host):
    host.start_from().shell(RUNFILE, OLD_KERNEL)
    host.shell("echo initramfs update 1 > /broken")
    assert "update-initramfs failed" in host.refuses(driver="upgrade").message
    host.shell("rm /broken")
    host.installs(driver="upgrade")
    assert "470" not in host.shell("ls /usr/lib/*/libnvidia*") and "only" not in host.shell("ls /usr/src")


@pytest.mark.long
def test_what_cannot_be_undone_is_named_and_the_next_run_goes_on(host):
    before = host.start_from(*signed("470-server")).state()
    host.shell("echo nvidia-utils-580-server=580.126.20-0ubuntu1 postinst configure > /broken")
    host.shell("""sed -i '2a case $1$2 in libnvidia-compute-470*preinst) exit 1; esac' /usr/bin/step""")
    (problem,) = host.run(driver="upgrade").problems
    assert problem.code == "undo-failed" and "libnvidia-compute-470-server" in problem.message
    host.shell(f"{SETTLE}; sed -i 3d /usr/bin/step")
    assert host.run(driver="upgrade").problems[0].code == "driver-failed" and host.state() == before


@pytest.mark.long
def test_a_half_installed_package_of_someone_elses_is_not_touched(host):
    host.start_from().shell("echo miner=1.0 postinst configure > /broken")
    host.use("earlier")
    host.shell("! apt-get -qq install miner")
    assert host.refuses().code == "dpkg-broken"


def has_the_new_driver(host):
    kernel = NEW_KERNEL if NEW_KERNEL in host.shell("ls /boot") else OLD_KERNEL
    return b" 580.126.20" in module_of(host, kernel)


def strike(host, kind, step, seconds):
    """Run with a fault, and return whether it struck. If not, the driver has been installed."""
    timer = threading.Timer(seconds, host.shell, ['kill -9 "$(cat /module.pid)" 2>/dev/null || true'])
    host.shell(': > /steps; echo "$1 $2" > /fault', kind, str(step))
    host.before_install = timer.start if kind == "kill-any-time" else None
    try:
        problems = host.run(driver="upgrade").problems
        assert all(problem.fix.startswith("All was undone.") for problem in problems), problems
        return bool(problems)
    except KilledError:
        return True
    finally:
        timer.cancel()
        host.before_install = None
        host.shell(f"{SETTLE}; rm -f /fault /broken")


@pytest.mark.parametrize("wanted", [len(KINDS), pytest.param(200, marks=pytest.mark.long)])
def test_a_fault_at_a_random_step(wanted, new_host):
    chance = random.Random(int(os.environ.get("TFRIG_FAULT_SEED", "1")))
    struck = Counter()
    while struck.total() < wanted:
        start = chance.choice(STARTS)
        release = chance.choice(list(TABLE["releases"]))
        with new_host() as host:
            host.start_from(*start, release=release, hold=chance.choice([(), (*start, *KERNEL)])).card("2330")
            before = host.state()
            for __ in range(min(20, wanted - struck.total())):
                fault = KINDS[struck.total() % len(KINDS)], chance.randint(1, 45 if start else 30), chance.uniform(0, 4)
                if not strike(host, *fault) or ("any-time" in fault[0] and has_the_new_driver(host)):
                    break
                struck[fault[0]] += 1
                if fault[0] == "kill-all":  # As after a power cut, only the next run can undo it.
                    host.shell("echo initramfs update 1 > /broken")
                    assert host.run(driver="upgrade").problems[0].fix.startswith("All was undone."), fault
                    host.shell("rm /broken")
                assert host.state() == before, (release, start, fault)
            assert host.installs(driver="upgrade").keys() >= KERNEL and has_the_new_driver(host)
    print(f"\n{struck.total()} faults: {dict(struck)}")
