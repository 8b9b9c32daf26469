"""TensorFlow 1.1 to 1.12 for CUDA: the real wheel and driver library, and a fake for NVIDIA's repositories."""

import subprocess
from functools import partial
from pathlib import Path

import pytest

from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.request import Request
from plugins.plugin_utils.resolver.resolve import resolve
from tests.support import fake_nvidia
from tests.support.apt_repository import DirectoryServer, Key, build_tarball
from tests.support.containers import container
from tests.support.playbooks import CHECKOUT, copy_checkout
from tools import debian, docker

DRIVER = "/usr/lib/x86_64-linux-gnu/libcuda.so.1"


@pytest.fixture
def site(container_environment, x86_64, catalog, tmp_path):
    """Gives a function that fills the repositories for a release."""

    def prepare(series, extras=()):
        plan = resolve(Request(series, "cuda", extras=extras), parse_hardware(None, {}, catalog), catalog)
        box.symbols = fake_nvidia.linked_symbols(plan.stack)
        fake_nvidia.fill(tmp_path / "nvidia", plan, box.symbols, catalog, key)
        settings = {"tensorflow": series, "accelerator": "cuda", "with": extras, "mirrors": {"nvidia": url}}
        checkout = fake_nvidia.trust(copy_checkout(tmp_path / "checkout"), key)
        box.playbook = partial(box.playbook, "gpu_box.yml", checkout=checkout, **settings)
        box.add_driver = partial(
            subprocess.check_call, ["docker", "cp", debian.driver_library(), f"{box.name}:{DRIVER}"]
        )
        return box

    image = container_environment[docker.IMAGE_VARIABLE]
    with Key() as key, DirectoryServer(tmp_path / "nvidia") as url, container(image, tmp_path) as box:
        yield prepare


def statuses(outcome):
    return {check["name"]: check["status"] for check in outcome.succeeded().env["checks"]}


@pytest.mark.long
def test_a_release_with_tensorrt_and_then_with_the_users_own_cudnn(site, tmp_path):
    box = site("1.12", ("tensorrt",))
    assert box.playbook(checkout=CHECKOUT).problem()["code"] == "key-changed"
    first = box.playbook()
    assert (statuses(first)["import"], statuses(first)["libraries"]) == ("skipped", "passed")
    assert "Not checked: TensorFlow itself" in first.output and "Licence: NVIDIA TensorRT" in first.output
    assert "cud" not in box.shell("dpkg --list; ls /usr/local /usr/lib/x86_64-linux-gnu")

    box.add_driver()
    files = fake_nvidia.files_of("cudnn", "7.6.5", "cuda/lib64", box.symbols)
    tarball = build_tarball(tmp_path / "cudnn-9.0-linux-x64-v7.6.5.32 (1).tgz", files)
    second = box.playbook(files={"cudnn": tarball.name})
    assert second.succeeded().env["components"]["cudnn"] == "7.6.5"
    assert {statuses(second)[name] for name in ("import", "fit", "save-load", "tensorrt", "cudnn-parts")} == {"passed"}
    lock = Path(second.env["lock"]).read_text()
    assert "://" not in lock and str(tmp_path) not in lock
    tarball.unlink()
    assert not box.playbook(files={"cudnn": tarball.name}).succeeded().changed


@pytest.mark.long
@pytest.mark.parametrize("series", [f"1.{minor}" for minor in range(1, 12)])
def test_each_early_release_trains(series, site):
    box = site(series)
    box.add_driver()
    found = statuses(box.playbook())
    assert {found[name] for name in ("import", "session", "save-load", "libraries")} == {"passed"}
