import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.ops.base import Host
from plugins.module_utils.ops.build import PrepareBuild, first_error, usable_memory
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.request import parse_request
from plugins.plugin_utils.resolver.build_recipe import recipe_for
from plugins.plugin_utils.resolver.resolve import resolve

ALWAYS = "PYTHON_BIN_PATH USE_DEFAULT_PYTHON_LIB_PATH CC_OPT_FLAGS TF_NEED_CUDA"
OLD = "TF_NEED_JEMALLOC TF_NEED_GCP TF_NEED_HDFS TF_ENABLE_XLA TF_NEED_VERBS TF_NEED_MPI"
OLD_CUDA = "TF_CUDA_VERSION CUDA_TOOLKIT_PATH TF_CUDNN_VERSION CUDNN_INSTALL_PATH TF_CUDA_COMPUTE_CAPABILITIES"
GCC, CLANG = "TF_CUDA_CLANG GCC_HOST_COMPILER_PATH", "TF_CUDA_CLANG CLANG_CUDA_COMPILER_PATH"
FOUND_CUDA = "TF_NEED_TENSORRT TF_CUDA_COMPUTE_CAPABILITIES TF_CUDA_VERSION TF_CUDNN_VERSION TF_CUDA_PATHS"
LATER = "TF_NEED_ROCM TF_SET_ANDROID_WORKSPACE"
#: What ./configure asks in each era, for the CPU and then for CUDA, as TensorFlow's own source has it.
ASKED = {
    "1.3": (f"{OLD} TF_NEED_OPENCL TF_NEED_MKL", f"{OLD_CUDA} {GCC}"),
    "1.4": (f"{OLD} TF_NEED_OPENCL TF_NEED_S3 TF_NEED_GDR", f"{OLD_CUDA} {GCC}"),
    "1.9": (
        f"{OLD} TF_NEED_S3 TF_NEED_GDR TF_NEED_KAFKA TF_NEED_OPENCL_SYCL TF_DOWNLOAD_CLANG TF_SET_ANDROID_WORKSPACE",
        f"{OLD_CUDA} {GCC} TF_NEED_TENSORRT TF_NCCL_VERSION",
    ),
    "1.12": (f"{LATER} TF_NEED_IGNITE TF_NEED_NGRAPH TF_NEED_AWS TF_NEED_MPI", f"{OLD_CUDA} {GCC} TF_NCCL_VERSION"),
    "1.15": (f"{LATER} TF_ENABLE_XLA TF_NEED_OPENCL_SYCL TF_DOWNLOAD_CLANG TF_NEED_MPI", f"{FOUND_CUDA} {GCC}"),
    "2.1": (f"{LATER} TF_ENABLE_XLA TF_NEED_OPENCL_SYCL TF_DOWNLOAD_CLANG", f"{FOUND_CUDA} {GCC}"),
    "2.13": (f"{LATER} TF_NEED_CLANG TF_DOWNLOAD_CLANG", f"{FOUND_CUDA} {GCC}"),
    "2.17": (f"{LATER} TF_NEED_CLANG CLANG_COMPILER_PATH", f"{FOUND_CUDA} {CLANG}"),
    "2.21": (
        f"{LATER} TF_NEED_CLANG CLANG_COMPILER_PATH",
        f"HERMETIC_CUDA_VERSION HERMETIC_CUDNN_VERSION HERMETIC_CUDA_COMPUTE_CAPABILITIES {CLANG}",
    ),
}
OWN = {"toolkit": ["/usr/local/cuda"], "bazel": "6.5.0"}


@pytest.fixture
def recipe(catalog):
    def made(series, hardware=(), **settings):
        request = parse_request({"tensorflow": series, "wheel": "build", **settings}, catalog)
        hardware = parse_hardware(None, dict(hardware), catalog)
        return recipe_for(resolve(request, hardware, catalog), request, hardware, catalog)

    return made


@pytest.mark.parametrize("series", ASKED)
def test_configure_has_every_answer_of_its_era(series, recipe):
    cpu, cuda = ASKED[series]
    assert set(f"{ALWAYS} {cpu}".split()) <= recipe(series, build=OWN).answers.keys()
    assert set(f"{ALWAYS} {cpu} {cuda}".split()) <= recipe(series, build=OWN, accelerator="cuda").answers.keys()


def test_it_is_for_the_targets_cpu_and_gpus(recipe):
    made = recipe("2.20", {"gpus": [{"arch": "8.6"}, {"arch": "12.0"}], "cpu_flags": ["sse4_2", "avx"]})
    assert [option for option in made.options if "-m" in option] == ["--copt=-msse4.2", "--copt=-mavx"]
    assert made.answers["HERMETIC_CUDA_COMPUTE_CAPABILITIES"] == "sm_86,sm_120" and made.target.endswith(":wheel")
    assert (made.bazel, made.tools["clangxx"], made.components) == ("7.4.1", "18", ("nvcc",))


def test_before_2_18_the_builder_gets_cuda_too(recipe):
    made = recipe("2.15", accelerator="cuda")
    assert made.components == ("cuda",) and made.packager and "@TOOLS@/cuda" in made.answers["TF_CUDA_PATHS"]


@pytest.mark.parametrize("series", ["2.14", "2.15", "2.16", "2.17"])
def test_cuda_clang_gets_neither_tensorrt_nor_gpus_of_its_own_nor_the_builders_binutils(series, recipe):
    made = recipe(series, {"gpus": [{"arch": "8.6"}]})
    ours = {"--repo_env=TF_NEED_TENSORRT=0", "--repo_env=TF_CUDA_COMPUTE_CAPABILITIES=sm_86"}
    assert ours <= set(made.options) and made.answers["GCC_HOST_COMPILER_PREFIX"].startswith("@TOOLS@/")
    asked = recipe(series, accelerator="cuda", build={"tensorrt": True, "toolkit": "/opt/cuda"})
    assert "--repo_env=TF_NEED_TENSORRT=0" not in asked.options


@pytest.mark.parametrize(("series", "cuda"), [("2.15", "12.2"), ("2.16", "12.4"), ("2.17", "12.4")])
def test_configure_is_told_the_cuda_that_the_builder_gets(series, cuda, recipe, catalog):
    assert recipe(series, accelerator="cuda").answers["TF_CUDA_VERSION"] == cuda
    assert cuda in [build.version for build in catalog.builds["nvcc"]]


def test_a_builder_that_lacks_a_program_which_the_source_runs_by_its_path_is_refused(recipe, tmp_path):
    assert recipe("2.18", accelerator="cuda").of_the_builder == ("/usr/bin/ar",) and not recipe("2.18").of_the_builder
    with pytest.raises(TfrigError, match="/absent/ar, which the builder lacks"):
        PrepareBuild("0" * 16, {}, 1, ("/absent/ar",)).run(Host(str(tmp_path / "root")))


def test_components_switch_on_only_what_the_release_has(recipe):
    wanted = {"with": ["mpi", "mkl_dnn"]}
    old, new = recipe("1.15", **wanted), recipe("2.16", **wanted)
    assert old.answers["TF_NEED_MPI"] == "1" and "--config=mkl" in old.options and old.components == ("mpi",)
    assert "TF_NEED_MPI" not in new.answers and "--config=mkl" not in new.options


def test_switches_and_rocm(recipe):
    made = recipe(
        "2.18",
        {"gpus": [{"vendor": "amd", "arch": "gfx942"}]},
        build={"debug": "yes", "xla": False, "toolkit": "/opt/rocm"},
    )
    assert {"--config=dbg", "--config=rocm", "--define=with_xla_support=false"} <= set(made.options)
    assert (made.answers["TF_ROCM_AMDGPU_TARGETS"], made.answers["ROCM_PATH"]) == ("gfx942", "/opt/rocm")


def test_the_first_error_is_told_without_a_password():
    log = "INFO: cache https://me:sw0rdfish@cache\nERROR: BUILD:3: Compiling a.cc failed, https://me:sw0rdfish@cache\n"
    said = first_error(
        f"{log}In file b.h\na.cc:7:1: error: expected ';'\nERROR: Build did NOT complete\n== failed: Bazel"
    )
    assert said == "ERROR: BUILD:3: Compiling a.cc failed, https://cache | a.cc:7:1: error: expected ';'"


def test_a_containers_limit_bounds_the_memory(tmp_path):
    for name, text in {"proc/meminfo": "MemAvailable:  64000000 kB", "sys/fs/cgroup/memory.max": "8000000000"}.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    assert usable_memory(tmp_path) == 8 * 10**9
