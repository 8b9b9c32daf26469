"""What comes on request, on the CPU."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from plugins.module_utils.net.cache import Cache
from plugins.plugin_utils.lockfile.text import read_lock
from tests.support.boxes import installed, run_suite
from tests.support.git_projects import commit, project

CELL = """
import sys
from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel(kernel_name="tfrig-default")
client.execute_interactive("import paper, tensorflow as tf; print(tf.__version__, paper.ANSWER)")
manager.shutdown_kernel(now=True)
"""


def passed(outcome):
    return {check["name"] for check in outcome.succeeded().env["checks"] if check["status"] == "passed"}


@pytest.mark.long
class TestTensorFlow1WithExtras:
    @pytest.fixture(scope="class")
    @staticmethod
    def box(playbook_in, tmp_path_factory, x86_64):
        repository = tmp_path_factory.mktemp("paper")
        commit(repository, project("paper", 42))
        request = {"with": ["mkl_dnn", "mpi", "jupyter", "compiler"], "packages": [f"git+{repository.as_uri()}"]}
        box = installed(playbook_in, tmp_path_factory, tensorflow="1.15", **request)
        box.repository = repository
        return box

    @staticmethod
    def cell(box, generation):
        """The Jupyter of one generation starts the registered kernel."""
        python = generation / "bin/python"
        variables = {"HOME": str(box.directory), "JUPYTER_DATA_DIR": str(box.directory / "jupyter")}
        return subprocess.check_output([python, "-c", CELL], env=variables, text=True).split()

    @pytest.fixture(autouse=True)
    @staticmethod
    def first_request_is_live(box):
        """Some of the tests change the environment that all share."""
        box.again().succeeded()

    def test_each_is_verified_by_use(self, box):
        assert {"mkl_dnn", "mpi", "jupyter", "compiler"} <= passed(box.first)
        assert box.first.env["package"] == "intel-tensorflow" and "Licence: Intel" in box.first.output

    def test_a_plain_venv_of_it_is_its_own(self, box):
        box.python("-m", "venv", "--without-pip", "child")
        prefix = box.python("-c", "import sys; print(sys.prefix)", program=box.directory / "child/bin/python")
        assert prefix.endswith("/child")

    def test_mpirun_starts_the_environments_python_from_an_empty_environment(self, box):
        rank = "from mpi4py import MPI; print(MPI.COMM_WORLD.allreduce(21), end=' ')"
        assert box.python("-n", "2", "python", "-c", rank, program="mpirun").split() == ["42", "42"]

    def test_source_and_the_locked_commit_build_to_the_same_files_again(self, box, cache_dir):
        commit(box.repository, project("paper", 43))
        entries = [next(box.link.parents[1].glob(f"store/*-{name}")) for name in ("paper-1.0", "gast-0.2.2")]
        built = [(entry / ".tfrig/manifest.json").read_text() for entry in entries]
        for entry in entries:
            shutil.rmtree(entry)
        (file,) = [file for file in read_lock(Path(box.first.env["lock"])).files if file.source == "git"]
        Cache(cache_dir).path(file).unlink()
        box.again().succeeded()
        assert [(entry / ".tfrig/manifest.json").read_text() for entry in entries] == built
        assert self.cell(box, box.link) == ["1.15.2", "42"]

    def test_the_kernel_follows_an_upgrade_and_without_mkl_dnn_there_is_no_trace(self, box):
        before = box.link.resolve()
        box.again(tensorflow="1.15.5", **{"with": ["jupyter"]}).succeeded()
        assert self.cell(box, before) == ["1.15.5", "42"]
        assert [check["detail"] for check in run_suite(box.link, "mkl_dnn")] == [
            "a convolution left no trace of MKL-DNN"
        ]

    def test_a_deleted_kernel_comes_back_and_an_unwanted_one_goes(self, box):
        (kernel,) = box.directory.glob("jupyter/kernels/*")
        kernel.unlink()
        assert box.again().succeeded().changed and kernel.exists()
        box.again(tensorflow="1.15.5", **{"with": []}).succeeded()
        assert not os.path.lexists(kernel)


@pytest.mark.long
def test_on_2_8_the_trace_comes_only_with_mkl_dnn(playbook_in, tmp_path_factory, x86_64):
    box = installed(playbook_in, tmp_path_factory, tensorflow="2.8", wheel="official")
    assert [check["detail"] for check in run_suite(box.link, "mkl_dnn")] == ["a convolution left no trace of MKL-DNN"]
    assert {"mkl_dnn", "mpi"} <= passed(box.again(mpi="openmpi", **{"with": ["mkl_dnn"]}))
