"""Which packages a host ends with."""

import pytest

from plugins.module_utils.common.text import Set, parts_of
from tests.ubuntu.archive import NEW_KERNEL, OLD_KERNEL, TABLE, areas, module

long = pytest.mark.long
KERNEL = {"linux-generic", "linux-image-generic", "linux-headers-generic"}
GTX1080 = "1b80"
RTX5090 = "2b85"
B200 = "2901"


def signed(branch):
    flavourless = branch.removesuffix("-open")
    return f"nvidia-utils-{flavourless}", f"nvidia-headless-no-dkms-{branch}", f"linux-modules-nvidia-{branch}-generic"


def module_of(host, kernel=NEW_KERNEL):
    return host.shell("modinfo -k $1 nvidia | tail -n +2", kernel).encode()


@long
@pytest.mark.parametrize(
    ("release", "start"),
    [
        (release, start)
        for release, branches in TABLE["releases"].items()
        for branch in (branch for branch in ("470-server", "535-server", "535", "570-server") if branch in branches)
        for start in (signed(branch), (f"nvidia-driver-{branch}",))
    ]
    + [(release, ()) for release in TABLE["releases"]],
    ids=str,
)
def test_every_release_from_no_driver_and_from_each_older_branch(release, start, host):
    host.start_from(*start, release=release, hold=start).card("2b85" if "570" in str(start) else "2330")
    now = host.installs(driver="upgrade")
    assert now.keys() >= KERNEL and module_of(host) == module("580.126.20", is_open=True)
    assert {name for name in host.held() if "-580-server" not in name} == KERNEL


def test_only_what_moves_with_the_driver_is_held(host):
    others = ("nvidia-profiler", "firmware-nvidia-graphics", "libnvidia-egl-wayland1", "linux-image-extra-virtual")
    now = host.start_from(*others).installs()
    assert host.held() == KERNEL | {name for name in now if "-580-server" in name} and now.keys() >= set(others)
    assert "linux-modules-nvidia-580-server-open-generic" in now
    assert "persistenced --user" in host.shell("cat /etc/systemd/system/*.d/tfrig.conf")


@pytest.mark.long
def test_our_own_holds_give_way_to_an_upgrade_but_a_program_that_needs_the_old_driver_does_not(host):
    host.start_from(*signed("535-server"), "miner", hold=(*signed("535-server"), *KERNEL, "miner")).card("2330")
    host.shell("apt-mark hold nvidia-firmware-535-server-535.183.01 libnvidia-compute-535-server")
    problem = host.refuses(driver="upgrade")
    assert problem.code == "driver-would-remove" and "remove miner," in problem.message
    host.shell("dpkg --force-hold --purge miner; apt-mark hold bash")
    assert "libnvidia-compute-535-server" not in host.installs(driver="upgrade")
    assert {name for name in host.held() if "-580-server" not in name} == {*KERNEL, "bash"}


@long
def test_a_kernel_that_the_user_holds_stays(host):
    now = host.start_from(hold=KERNEL).installs()
    assert f"linux-image-{NEW_KERNEL}" not in now and host.held() > KERNEL
    assert module_of(host, OLD_KERNEL) == module("580.126.20", is_open=True)


@pytest.mark.parametrize(("release", "branch"), [("26.04", "580"), pytest.param("20.04", "580-server", marks=long)])
def test_a_desktop_gets_the_plain_driver_with_modesetting_and_no_persistence(release, branch, host):
    host.start_from(release=release).shell("touch /etc/systemd/system/display-manager.service")
    now = host.installs()
    assert {f"nvidia-driver-{branch}-open", f"linux-modules-nvidia-{branch}-open-generic", "nvidia-prime"} <= now.keys()
    assert "dkms" not in now and "options nvidia_drm modeset=1" in host.shell("cat /etc/modprobe.d/tfrig-nvidia.conf")
    assert "persistenced" not in host.shell("ls /etc/systemd/system")


@pytest.mark.parametrize(
    "part",
    [
        "libnvidia-compute-580-server",
        *(pytest.param(name, marks=long) for name in ("libnvidia-compute-535", "nvidia-headless-no-dkms-535-server")),
    ],
)
def test_libraries_without_a_module_get_the_rest_of_their_own_branch(part, host):
    now = host.start_from(part).installs()
    assert part in now and now[part].partition("-")[0].encode() in module_of(host)


@pytest.mark.parametrize(
    ("card", "start", "cause", "is_open"),
    [
        (RTX5090, signed("580-server"), "needs the open one", True),
        pytest.param(RTX5090, ["nvidia-driver-580"], "needs the open one", True, marks=long),
        pytest.param(GTX1080, signed("595-server"), "needs branch 580 or earlier", False, marks=long),
        pytest.param(GTX1080, signed("580-server-open"), "needs the closed one", False, marks=long),
    ],
)
def test_a_driver_that_is_new_enough_and_ignores_the_card_is_replaced(card, start, cause, is_open, host):
    host.start_from(*start).card(card)
    problem = host.refuses()
    assert cause in str(problem.message)
    assert Set("driver", "upgrade") in parts_of(problem.fix)
    host.installs(driver="upgrade")
    assert module_of(host) == module_of(host, OLD_KERNEL) == module("580.126.20", is_open)


@long
def test_a_transitional_package_does_not_pass_for_its_branch(host, monkeypatch):
    monkeypatch.setitem(host.catalog.drivers.offers, "ubuntu-24.04", {"ubuntu": [570, 535]})
    host.start_from().use(*areas("24.04"), "signed-570-to-580")
    assert "libnvidia-compute-535-server" in host.installs()
    assert "-580-" not in host.shell("cat /steps")


@long
def test_595_is_taken_where_580_is_gone(host):
    host.start_from().use(*(area for area in areas("24.04") if "580" not in area))
    assert "libnvidia-compute-595-server" in host.installs()


@long
def test_a_kernel_of_the_users_own_gets_dkms(host):
    host.start_from().shell("touch /boot/vmlinuz-6.17.0-061700-generic")
    assert host.refuses().code == "driver-unavailable"
    host.shell("mkdir -p /lib/modules/6.17.0-061700-generic/build")
    assert "nvidia-dkms-580-server-open" in host.installs() and host.held().isdisjoint(KERNEL)
    assert module_of(host, "6.17.0-061700-generic") == module("580.126.20", is_open=True)


@long
def test_an_hgx_b200_gets_the_fabric_manager_and_what_that_needs(host):
    host.start_from().card(B200)
    host.shell("cd /sys/bus/pci/devices; mkdir bridge; echo 0x15b3 > bridge/vendor; echo SMDL=SW_MNG > bridge/vpd")
    now = host.installs(tensorflow="2.21")
    assert now["nvidia-fabricmanager-580"] == now["libnvidia-compute-580-server"]
    assert {"nvlsm", "infiniband-diags", f"linux-modules-extra-{NEW_KERNEL}"} <= now.keys()
    assert "ib_umad" in host.shell("cat /etc/modules-load.d/*").split()


@long
def test_a_vgpu_guest_gets_nothing(host):
    host.start_from().card("2236", subsystem_vendor="0x10de", subsystem_device="0x14bf")
    assert "vGPU (GRID) guest driver" in str(host.refuses(driver="upgrade").fix)


def test_check_and_diff_list_what_apt_would_do_with_no_root(host):
    host.start_from(*signed("470-server")).shell("useradd -m tester")
    before = host.state(), host.shell("ls -l --full-time /var/lib/apt/lists")
    for user in ("root", "tester"):
        outcome = host.playbook("gpu_box.yml", "--check", "--diff", "-u", user, driver="upgrade", tensorflow="2.22")
        lines = outcome.succeeded().output.splitlines()
        assert "- libnvidia-compute-470-server 470.239.06-0ubuntu1" in lines, outcome.output
        assert {"+ libnvidia-compute-580-server 580.126.20-0ubuntu1", "~ linux-generic 6.8.0.50 -> 6.8.0.51"} <= {
            *lines
        }
    assert (host.state(), host.shell("ls -l --full-time /var/lib/apt/lists")) == before
