"""Programs and libraries of conda-forge: those that the user names, and those that packages need and cannot declare."""

import pytest

from plugins.plugin_utils.lockfile.text import lock_text, parse_lock
from tests.support.registries import codes

COMPILED = "cp311-cp311-manylinux2014_x86_64"


def conda_of(lock):
    return {file.name: file.version for file in lock.files if file.component == "conda"}


@pytest.fixture(autouse=True)
def _channel(index):
    for version in ("6.0", "7.0"):
        index.publish_conda("ffmpeg", version, ["libcodec"])
    for name in ("libcodec", "libgl", "libsndfile", "graphviz", "gcc_linux-64", "openssl"):
        index.publish_conda(name, "1.0")


@pytest.fixture
def environment(project):
    def lock(*lines):
        path = project.directory / "environment.yml"
        path.write_text(f"dependencies: [{', '.join(lines)}]")
        return project.lock(requirements=str(path))

    return lock


def test_a_named_package_is_locked_with_what_it_needs_and_only_its_own_programs_are_shown(project):
    lock = project.lock(conda_packages=["ffmpeg<7"])
    assert conda_of(lock) == {"ffmpeg": "6.0", "libcodec": "1.0"}
    assert lock.runtime.programs == ["ffmpeg"]
    assert parse_lock(lock_text(lock).encode(), "a lock") == lock


def test_a_locked_version_stays_until_it_is_updated(project, index):
    old = project.lock(conda_packages=["ffmpeg"])
    index.publish_conda("ffmpeg", "8.0")
    assert conda_of(project.lock("numpy", conda_packages=["ffmpeg", "graphviz"], old=old))["ffmpeg"] == "7.0"
    assert conda_of(project.lock(conda_packages=["ffmpeg"], old=old, update=("ffmpeg",))) == {"ffmpeg": "8.0"}


def test_a_name_that_the_channel_lacks_is_refused_with_the_nearest(project):
    problem = project.refusal(conda_packages=["ffmepg"])
    assert problem.code == "conda-package-unknown" and "Did you mean ffmpeg?" in problem.fix


def test_a_version_that_the_channel_lacks_is_refused(project):
    assert project.refusal(conda_packages=["ffmpeg>=99"]).code == "conda-unsolvable"


@pytest.mark.parametrize(
    "entry", ["numpy", "python=3.9", "cudnn", "bioconda::samtools", "https://a.example/b.conda", ">=1"]
)
def test_an_entry_that_could_not_work_there_is_refused(entry, project):
    assert project.refusal(conda_packages=[entry]).code == "bad-value"


def test_a_library_that_a_wheel_links_is_supplied_and_its_programs_are_not_shown(project, index):
    index.publish("acme-core", "1.0", tag=COMPILED, links=["libGL.so.1", "libc.so.6", "libplugin.so.3"])
    index.publish("acme", "1.0", ["acme-core"])
    lock = project.lock("acme", python="3.11")
    assert (conda_of(lock), lock.runtime.supplied, lock.runtime.programs) == (
        {"libgl": "1.0"},
        {"libGL.so.1": "libgl"},
        [],
    )
    assert lock.dependencies["acme-core"] == ["conda:libgl"]
    assert not conda_of(project.lock("acme", python="3.11", exclude=["libgl"]))


def test_a_program_that_a_well_known_package_runs_is_supplied(project, index):
    index.publish("pydot", "1.0")
    assert project.lock("pydot").runtime.programs == ["graphviz"]


@pytest.mark.parametrize(("tag", "supplied"), [("py3-none-any", ["libsndfile"]), ("py3-none-manylinux2014_x86_64", [])])
def test_a_library_that_is_opened_by_name_is_supplied_unless_the_wheel_has_it(tag, supplied, project, index):
    index.publish("soundfile", "1.0", tag=tag)
    assert project.lock("soundfile").runtime.conda_packages == supplied


def test_what_a_package_needs_and_the_channel_lacks_is_named_and_blocks_nothing_else(project, index):
    for name in ("pdf2image", "pydot"):
        index.publish(name, "1.0")
    lock = project.lock("pdf2image", "pydot")
    assert (lock.runtime.programs, codes(lock)) == (["graphviz"], ["conda-left-out"])


@pytest.mark.parametrize(("protobuf", "protoc"), [("3.20.3", "3.20.3"), ("4.21.5", "3.21.12"), ("4.25.8", "4.25.3")])
def test_protoc_is_no_newer_than_the_protobuf_that_reads_its_code(protobuf, protoc, project, index):
    index.publish("protobuf", protobuf)
    for version in ("3.20.3", "3.21.12", "4.25.3", "5.29.3"):
        index.publish_conda("libprotobuf", version)
    assert conda_of(project.lock("protobuf", conda_packages=["protoc"])) == {"libprotobuf": protoc}


class TestAnEnvironmentFile:
    def test_programs_come_from_the_channel_with_no_build_strings_and_without_toolchain_or_base(self, environment):
        lock = environment("ffmpeg=6.0=h4bd325d_0", "graphviz", "gcc_linux-64", "openssl=1.0")
        assert conda_of(lock) == {"ffmpeg": "6.0", "graphviz": "1.0", "libcodec": "1.0"}
        assert codes(lock) == ["requirements-note", "requirements-note"]

    def test_a_version_that_the_channel_lacks_gives_way(self, environment):
        lock = environment("ffmpeg=4.2.2")
        assert (conda_of(lock)["ffmpeg"], codes(lock)) == ("7.0", ["requirements-note"])

    @pytest.mark.parametrize("name", ["seaborn", "pysam", "pybigwig"])
    def test_a_well_known_python_package_comes_from_pypi_whatever_the_channel_has(self, name, environment, index):
        index.publish(name, "1.0")
        lock = environment(name)
        assert name in lock.named_packages and not codes(lock)

    def test_so_does_any_other_that_needs_python_itself_or_through_its_base(self, environment, index):
        index.publish_conda("acme", "1.0", ["python"])
        index.publish_conda("zeta", "1.0", ["zeta-base"])
        index.publish_conda("zeta-base", "1.0", ["python >=3.8"])
        for name in ("acme", "zeta"):
            index.publish(name, "1.0")
        assert environment("acme", "zeta").named_packages == {"acme", "zeta"}

    def test_no_stranger_on_pypi_stands_in_for_a_program_or_an_unknown_name(self, environment, index):
        index.publish_conda("vim", "1.0", ["python"])
        for name in ("ffmpeg", "vim", "unknown"):
            index.publish(name, "1.0")
        lock = environment("ffmpeg", "vim", "unknown")
        assert not lock.named_packages
        assert lock.runtime.programs == ["ffmpeg", "vim"]
        assert "unknown" in lock.warnings[0].message
