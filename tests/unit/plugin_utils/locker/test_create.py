"""What a lock holds, and what it keeps of an earlier one."""

import hashlib

import pytest

from plugins.module_utils.common.lock import Lock
from plugins.module_utils.common.text import Setting, parts_of
from tests.support.registries import codes, file_of


def test_a_lock_has_the_file_of_everything_that_is_needed(project, index):
    content = index.publish("acme", "1.0", ["acme-core"])
    index.publish("acme-core", "2.0")
    lock = project.lock("acme")
    assert lock.packages == {
        "acme": "1.0",
        "acme-core": "2.0",
        "numpy": "1.26.4",
        "setuptools": "81.0.0",
        "tensorflow-cpu": "2.15.1",
    }
    assert [file.name for file in lock.files[:3]] == ["micromamba", "uv", "python"]
    file = file_of(lock, "acme")
    assert (file.source, file.size, file.sha256) == ("pypi", len(content), hashlib.sha256(content).hexdigest())
    assert lock.runtime.bounds == ["numpy<2"]
    assert lock.warnings == ()


def test_pins_stay_until_they_are_named_for_an_update(project, index):
    for name in ("acme", "zeta"):
        index.publish(name, "1.0")
    old = project.lock("acme", "zeta")
    for name in ("acme", "zeta", "newcomer"):
        index.publish(name, "2.0")
    index.publish_conda("python", f"{old.stack.python}.10")
    extended = project.lock("acme", "zeta", "newcomer", old=old)
    assert [file.name for file in set(extended.files) ^ set(old.files)] == ["newcomer"]
    updated = project.lock("acme", "zeta", old=old, update=("zeta",))
    assert updated.packages == old.packages | {"zeta": "2.0"}


def test_an_addition_asks_the_index_only_about_itself_and_takes_its_newest_release(project, index):
    project.run_settings["cache_dir"] = str(project.directory / "one cache")
    for name in ("acme", "zeta", "zeta-core"):
        index.publish(name, "1.0")
    project.lock("zeta", "zeta-core")  # uv's cache now has these pages as they were.
    old = project.lock("acme")
    index.publish("zeta", "2.0", ["zeta-core"])
    index.publish("zeta-core", "2.0")
    index.requests.clear()
    assert project.lock("acme", "zeta", old=old).packages == old.packages | {"zeta": "2.0", "zeta-core": "2.0"}
    assert {path for path, _ in index.requests if "/simple/" in path} == {"/simple/zeta/", "/simple/zeta-core/"}


def test_an_addition_that_needs_a_newer_release_of_what_depends_on_it_finds_that(project, index):
    project.run_settings["cache_dir"] = str(project.directory / "one cache")
    index.publish("acme-core", "1.0")
    index.publish("acme", "1.0", ["acme-core<2"])
    old = project.lock("acme")
    index.publish("acme-core", "2.0")
    index.publish("acme", "2.0", ["acme-core"])
    index.publish("zeta", "1.0", ["acme-core>=2"])
    assert project.lock("acme", "zeta", old=old).packages["acme"] == "2.0"


def test_a_pin_moves_if_a_new_line_forces_it(project, index):
    index.publish("acme", "1.0")
    old = project.lock("acme")
    index.publish("acme", "2.0")
    index.publish("zeta", "1.0", ["acme>=2"])
    assert project.lock("acme", "zeta", old=old).packages["acme"] == "2.0"


def test_a_kept_pin_keeps_its_hash_when_the_index_has_replaced_the_file(project, index):
    index.publish("acme", "1.0")
    old = project.lock("acme")
    index.publish("acme", "1.0", code="REPLACED = True")
    assert file_of(project.lock("acme", old=old), "acme") == file_of(old, "acme")


def test_a_new_hardware_class_starts_from_the_pins_of_another(project, index):
    index.publish("acme", "1.0")
    sibling = project.lock("acme")
    index.publish("acme", "2.0")
    assert project.lock("acme", sibling=sibling).packages["acme"] == "1.0"


def test_no_package_is_newer_than_as_of(project, index):
    index.publish("acme", "1.0", day="2024-03-31")
    index.publish("acme", "2.0", day="2024-04-01")
    assert project.lock("acme", as_of="2024-03-31").packages["acme"] == "1.0"


def test_markers_are_judged_for_the_host(project, index):
    index.publish("acme", "1.0", ["on-linux; sys_platform == 'linux'", "on-mac; sys_platform == 'darwin'"])
    for name in ("on-linux", "on-mac", "on-old", "on-new"):
        index.publish(name, "1.0")
    lock = project.lock("acme", "on-old; python_version < '3.10'", "on-new; python_version >= '3.10'", python="3.9")
    assert {name for name in lock.packages if name.startswith("on-")} == {"on-linux", "on-old"}


def test_another_name_of_tensorflow_is_not_installed_beside_it(project, index):
    index.publish("acme", "1.0", ["tensorflow>=2.15"])
    assert "tensorflow" not in project.lock("acme").packages


@pytest.mark.parametrize(
    ("tags", "chosen", "glibc"),
    [
        (["py3-none-any", "cp311-cp311-manylinux2014_x86_64", "cp310-cp310-manylinux2014_x86_64"], 1, "2.17"),
        (["cp311-cp311-manylinux_2_17_x86_64", "cp311-cp311-manylinux_2_39_x86_64"], 0, "2.17"),
        (["cp311-cp311-manylinux_2_39_x86_64"], 0, "2.39"),
    ],
    ids=["the most specific", "the one for the whole class", "the one for this host's newer glibc"],
)
def test_one_wheel_is_chosen_and_the_lock_needs_its_glibc(tags, chosen, glibc, project, index):
    for tag in tags:
        index.publish("acme", "1.0", tag=tag)
    lock = project.lock("acme", python="3.11", hardware={"glibc": "2.39"})
    assert (file_of(lock, "acme").file, lock.needs.glibc) == (f"acme-1.0-{tags[chosen]}.whl", glibc)


@pytest.mark.parametrize(("line", "expected"), [("acme", ["package-prerelease"]), ("acme==1.0rc1", [])])
def test_a_prerelease_that_was_not_asked_for_is_a_warning(line, expected, project, index):
    index.publish("acme", "1.0rc1")
    assert codes(project.lock(line)) == expected


def test_a_lock_that_is_read_back_equals_the_one_that_was_made(project, index):
    """Its warning names a setting, which a file can hold only as words."""
    index.publish("acme", "1.0", tag="cp310-none-any")
    lock = project.lock("acme")
    assert codes(lock) == ["python-held-back"]
    assert Lock.from_data(lock.to_data()) == lock


@pytest.mark.parametrize("algorithm", ["sha256", "sha512"])
def test_a_users_hash_is_enforced(algorithm, project, index):
    digest = hashlib.new(algorithm, index.publish("acme", "1.0")).hexdigest()
    assert project.lock(f"acme==1.0 --hash={algorithm}:{digest}").packages["acme"] == "1.0"
    assert project.refusal(f"acme==1.0 --hash={algorithm}:{'0' * len(digest)}").code == "hash-mismatch"


def test_a_users_hash_chooses_among_the_wheels(project, index):
    index.publish("acme", "1.0", tag="cp311-cp311-manylinux2014_x86_64")
    digest = hashlib.sha256(index.publish("acme", "1.0")).hexdigest()
    assert file_of(project.lock(f"acme==1.0 --hash=sha256:{digest}"), "acme").sha256 == digest


def test_an_index_that_publishes_no_hashes_still_gives_a_lock_with_them(project, index):
    index.hashes = False
    digest = hashlib.sha256(index.publish("acme", "1.0")).hexdigest()
    assert file_of(project.lock("acme"), "acme").sha256 == digest


def test_a_wheel_of_the_users_is_locked_with_what_it_needs(project, index):
    index.publish("acme-core", "1.0")
    line = project.write_wheel("acme", "3.0", needs=("acme-core",))
    lock = project.lock(line)
    assert (file_of(lock, "acme").source, lock.packages["acme-core"]) == ("file", "1.0")


def test_tensorflow_itself_cannot_be_a_wheel_among_the_packages(project):
    assert project.refusal(project.write_wheel("tensorflow", "2.15.1")).code == "bad-value"


def test_a_channel_without_that_python_is_named(project, index):
    del index.conda_records["python-3.11.9-0.conda"]
    assert project.refusal(python="3.11").code == "conda-unsolvable"


class TestNvidiasWheels:
    """A package such as PyTorch asks for NVIDIA's wheels too."""

    CUDNN = "nvidia-cudnn-cu12"

    @pytest.fixture
    def lock_with(self, project, index, catalog):
        for builds in catalog.builds.values():
            for build in builds:
                if build.source == "pypi":
                    for name, version in build.packages.items():
                        index.publish(name, version)

        def lock_or_refuse(method, need):
            index.publish("acme", "1.0", [need])
            return getattr(project, method)("acme", accelerator="cuda", python="3.11")

        return lock_or_refuse

    def test_the_plan_moves_to_a_version_that_tensorflow_can_use(self, lock_with, index):
        index.publish(self.CUDNN, "8.9.7.1")
        lock = lock_with("lock", f"{self.CUDNN}==8.9.7.1")
        assert (file_of(lock, self.CUDNN).component, lock.stack.components["cudnn"]) == ("cudnn", "8.9.7.1")

    def test_one_that_it_cannot_use_is_a_conflict(self, lock_with, index):
        index.publish(self.CUDNN, "9.0.0.1")
        problem = lock_with("refusal", f"{self.CUDNN}==9.0.0.1")
        assert problem.code == "packages-conflict"
        assert Setting("versions") in parts_of(problem.message)

    def test_so_is_a_second_copy_for_another_cuda(self, lock_with, index):
        index.publish("nvidia-cudnn-cu11", "8.9.7.1")
        assert lock_with("refusal", "nvidia-cudnn-cu11").code == "packages-conflict"
