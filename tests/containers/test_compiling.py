"""What users compile, on a host that has no compiler of its own."""

import contextlib
import re

import pytest

from tests.support.containers import container
from tests.support.playbooks import CHECKOUT
from tools import docker

pytestmark = pytest.mark.long
ENV = "/opt/tfrig/envs/default"
#: The commands of TensorFlow's guide to custom ops.
GUIDE = """
TF_CFLAGS=( $(python -c 'import tensorflow as tf; print(" ".join(tf.sysconfig.get_compile_flags()))') )
TF_LFLAGS=( $(python -c 'import tensorflow as tf; print(" ".join(tf.sysconfig.get_link_flags()))') )
g++ -std=c++14 -shared zero_out.cc -o zero_out.so -fPIC ${TF_CFLAGS[@]} ${TF_LFLAGS[@]} -O2
"""
USE = """
import tensorflow as tf
tf.compat.v1.enable_eager_execution()
print(tf.load_op_library("./zero_out.so").zero_out([[7, 2], [3, 4]]).numpy().tolist())
"""
WAITS = """
#include <condition_variable>
void wait(std::condition_variable& it, std::unique_lock<std::mutex>& lock) { it.wait(lock); }
"""
RANKS = """
#include <mpi.h>
#include <stdio.h>
int size;
int main() { MPI_Init(0, 0); MPI_Comm_size(MPI_COMM_WORLD, &size); printf("%d\\n", size); return MPI_Finalize(); }
"""
LIBRARIES = """
#include <cublasLt.h>
#include <curand.h>
#include <mpi.h>
#include <cstdio>
__global__ void nothing() {}
int main() {
  int curand, major, minor;
  curandGetVersion(&curand);
  MPI_Get_version(&major, &minor);
  printf("%d %zu %d", curand / 1000, cublasLtGetVersion() / 10000, major);
}
"""
PROJECT = """
cmake_minimum_required(VERSION 3.18)
project(libraries CXX CUDA)
find_package(CUDAToolkit REQUIRED)
find_package(MPI REQUIRED)
add_executable(libraries libraries.cu)
target_link_libraries(libraries CUDA::curand CUDA::cublasLt MPI::MPI_CXX)
add_executable(with_the_driver x.cu)
target_link_libraries(with_the_driver CUDA::cuda_driver)
"""
KERAS = """
import horovod.tensorflow.keras as hvd, numpy as np, tensorflow as tf
hvd.init()
x = np.linspace(-1, 1, 64, dtype="float32").reshape(-1, 1)[hvd.rank()::2]
model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(1,))])
model.compile(hvd.DistributedOptimizer(getattr(tf.keras.optimizers, "legacy", tf.keras.optimizers).SGD(0.3)), "mse")
model.fit(x, 3 * x + 1, epochs=60, verbose=0, callbacks=[hvd.callbacks.BroadcastGlobalVariablesCallback(0)])
print("learnt %.1f %.1f" % tuple(each.item() for each in model.get_weights()))
"""


@pytest.fixture(scope="module")
def new_box(container_environment, x86_64, tmp_path_factory):
    @contextlib.contextmanager
    def started(**request):
        directory = tmp_path_factory.mktemp("box")
        with container(container_environment[docker.IMAGE_VARIABLE], directory) as box:
            assert box.shell("for x in cc c++ gcc g++ ld make cmake; do command -v $x || true; done") == ""
            box.shell("useradd --create-home tester")

            def active(script, **files):
                """`a_cc` is the file a.cc."""
                for name, text in files.items():
                    box.shell('printf %s "$2" > ~/"$1"', ".".join(name.rsplit("_", 1)), text, user="tester")
                return box.shell('exec bash -ec "$1"', f"cd; . {ENV}/bin/activate; {script}", user="tester")

            settings = {"lock_dir": directory / "locks", "hardware": {"gpus": []}, "root": "/opt/tfrig"}
            box.env, box.active = box.playbook("gpu_box.yml", **settings, **request).succeeded().env, active
            box.passed = {check["name"] for check in box.env["checks"] if check["status"] == "passed"}
            yield box

    return started


def programs_that_fail(box):
    """Of all but the scripts of Python packages. One that cannot start gives 126 or 127, or is killed."""
    script = f"""
        for program in {ENV}/bin/* {ENV}/cuda/bin/*; do
            [ -f $program -a -x $program ] && ! head -c 200 $program | grep -aq '^#!.*python' || continue
            status=0; $program --version > said 2>&1 < /dev/null || status=$?
            ! grep -q "not found" said || status=127
            echo ${{program##*/}} $status
        done
    """
    statuses = {name: int(status) for name, status in map(str.split, box.active(script).splitlines())}
    assert {"mpicc", "mpicxx", "mpirun"} <= statuses.keys()
    return [name for name, status in statuses.items() if status > 125]


@pytest.mark.parametrize("release", ["1.15", "2.4", "2.10", "2.15", "latest"])
def test_a_custom_op_as_the_guide_prints_it(release, new_box):
    with new_box(tensorflow=release, **{"with": ["compiler"]}) as box:
        assert "compiler" in box.passed and box.env["components"]["compiler"] == "10.4.0"
        box.active(GUIDE, zero_out_cc=(CHECKOUT / "tests/fixtures/zero_out.cc").read_text())
        assert box.active("python use.py", use_py=USE).splitlines()[-1] == "[[7, 0], [0, 0]]"
        needs = box.active("g++ -shared -fPIC waits.cc -o waits.so; readelf -V waits.so zero_out.so", waits_cc=WAITS)
        assert max(map(int, re.findall(r"GLIBCXX_3\.4\.(\d+)", needs))) <= 28, "Ubuntu 20.04 could not load them"


@pytest.mark.parametrize(("library", "release"), [("mpich", "1.15.5"), ("openmpi", "2.15")])
def test_mpicc_compiles_with_a_gcc_that_stays_off_path(library, release, new_box):
    with new_box(tensorflow=release, wheel="official", mpi=library) as box:
        script = "for x in mpicc mpicxx; do $x ranks.c -o ranks; mpirun -n 2 ./ranks; done; ! command -v gcc"
        assert box.active(f"export OMPI_MCA_rmaps_base_oversubscribe=1; {script}", ranks_c=RANKS).split() == ["2"] * 4
        assert programs_that_fail(box) == []


def test_horovod_trains_on_the_oldest_release(new_box):
    with new_box(tensorflow="1.15", **{"with": ["horovod"]}) as box:
        assert "horovod" in box.passed
        assert box.active("horovodrun -np 2 python fit.py", fit_py=KERAS).count("learnt 3.0 1.0") == 2


class TestCudaWithHorovodOnItsNewestRelease:
    @pytest.fixture(scope="class")
    @staticmethod
    def box(new_box):
        with new_box(accelerator="cuda", packages=["horovod"]) as box:
            yield box

    def test_it_trains_and_has_our_nccl(self, box):
        assert (
            box.env["tensorflow"].startswith("2.18.")
            and {"horovod", "keras2", "compiler", "nvcc", "nccl"} <= box.passed
        )
        assert box.active("horovodrun -np 2 python fit.py", fit_py=KERAS).count("learnt 3.0 1.0") == 2
        linked = box.active(f"readelf -d {ENV}/lib/*/site-packages/horovod/tensorflow/mpi_lib*.so")
        assert "libnccl.so.2" in linked and "libmpi.so.12" in linked and "PATH" not in linked

    def test_every_library_links(self, box):
        names = {x.partition(".so")[0][3:] for x in box.active("ls $CUDA_HOME/lib64").split() if ".so" in x}
        script = (
            f"nvcc -c x.cu; for x in {' '.join(names)} cuda; do nvcc x.o -Xlinker --no-as-needed -l$x || echo $x; done"
        )
        assert {"curand", "cublasLt", "nvJitLink"} <= names and box.active(script, x_cu="int main() {}") == ""

    def test_every_program_runs(self, box):
        assert programs_that_fail(box) == []

    def test_the_stub_of_the_driver_is_never_loaded(self, box):
        box.active("ls $CUDA_HOME/lib64/stubs/libcuda.so")
        said = box.active("python -c 'import ctypes; ctypes.CDLL(\"libcuda.so\")' 2>&1 || true")
        assert "libcuda.so.1: cannot open shared object file" in said

    def test_cmake_finds_the_toolkit_and_mpi(self, box):
        script = "cmake -B built . >&2; cmake --build built >&2; built/libraries"
        assert box.active(script, CMakeLists_txt=PROJECT, libraries_cu=LIBRARIES, x_cu="int main() {}") == "10 12 4"
