"""The causes that take a GPU, or a broken host, to see. tests/integration/test_doctor.py has real environments."""

import json

import pytest

from plugins.module_utils.common.checks import Check
from plugins.module_utils.common.driver import NvidiaFacts
from plugins.module_utils.common.text import Setting, parts_of
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.doctor.diagnose import diagnose
from plugins.plugin_utils.doctor.evidence import Evidence, identify
from tests.unit.plugin_utils.driver.test_nvidia_plan import BARE, NEW, OLD

NEEDS = ["numpy", "six", "h5py", "wrapt"]
GPU = ["/device:GPU:0"]
ON_BLACKWELL = {"release": "2.19.1", "arch": "12.0", "driver": "570.133.07"}


@pytest.fixture
def codes(catalog):
    def found(release="2.15.1", arch="7.5", driver=NEW, gpus=GPU, packages=(), libraries=(), facts=None, **failed):
        hardware = parse_hardware({"gpus": [{"vendor": "nvidia", "arch": arch}], "nvidia_driver": driver}, {}, catalog)
        listed = {"tensorflow": release, **dict(packages)}
        listed = {name: {"version": each, "needs": NEEDS, "installer": "pip"} for name, each in listed.items()}
        listed["tensorflow"]["patched"] = failed.pop("patched", False)
        inventory = {"packages": listed, "executable": "python", "library_path": "", "libraries": {}}
        inventory |= {"shadows": {}, "foreign_paths": {}}
        answers = {"import": {"cuda": True}, "gpus": gpus, "libraries": dict(libraries)}
        checks = {name: Check(name, "passed", json.dumps(answer)) for name, answer in answers.items()}
        fault = failed.pop("fault", "")
        checks |= {name.rstrip("_"): Check(name, "failed", detail, fault=fault) for name, detail in failed.items()}
        problems, _ = diagnose(Evidence(identify(inventory, hardware, catalog), checks, hardware, facts), catalog)
        found.problems = problems
        return [problem.code for problem in problems]

    return found


def test_a_healthy_gpu_host_with_no_profiler_and_a_loose_package(codes):
    assert (
        codes(libraries={"libcupti.so.12": {"error": "libcupti.so.12: cannot open"}}, packages={"numpy": "2.0"}) == []
    )


def test_the_missing_file_is_the_one_that_the_loader_names(codes):
    assert codes(gpus=[], libraries={"libcusolver.so.11": {"error": "libnvJitLink.so.12: cannot open"}}) == [
        "library-missing"
    ]
    assert "libnvJitLink.so.12" in codes.problems[0].message


def test_a_mismatched_driver_comes_before_the_libraries(codes):
    facts = NvidiaFacts(**{**BARE, "loaded": OLD, "libraries": NEW, "on_disk": NEW})
    missing = {"libcudnn.so.8": {"error": "libcudnn.so.8: cannot open"}}
    assert codes(driver=None, gpus=[], facts=facts, libraries=missing) == ["driver-missing", "library-missing"]
    assert codes.problems[0].fix == "Reboot."


@pytest.mark.parametrize(
    ("seen", "code"),
    [
        ({"driver": "470.256.02", "gpus": []}, "driver-too-old"),
        ({"release": "2.3.4", "arch": "8.6", "fit": "Blas GEMM launch failed"}, "gpu-too-new"),
        ({"libraries": {"libcudnn.so.8": {"path": "/x", "version": 8801}}, "fit": "DNN library"}, "cudnn-too-old"),
        ({"packages": {"tensorflow-cpu": "2.14.0"}, "import_": "undefined symbol"}, "tensorflow-twice"),
        ({"import_": "Python was killed by SIGILL"}, "cpu-flag-missing"),
        ({"gpus": []}, "gpu-unseen"),
        ({**ON_BLACKWELL, "fit": "CUDA_ERROR_INVALID_PTX"}, "gpu-known-fault"),
        ({**ON_BLACKWELL, "patched": True, "fit": "something new"}, "tensorflow-broken"),
        (
            {
                "release": "2.8.4",
                "arch": "9.0",
                "libraries": {"libcudnn.so.8": {"version": 8100, "path": ""}},
                "fit": "",
            },
            "gpu-too-new",
        ),
        ({"gpus": [], "preflight": "cuInit gave error 802", "fault": "cuda-802"}, "fabric-not-ready"),
        (
            {"release": "2.22.0", "arch": "9.0", "driver": "535.183.01", "preflight": "error 222", "fault": "cuda-222"},
            "driver-too-old",
        ),
        ({"fit": "something new"}, "tensorflow-broken"),
    ],
)
def test_one_cause_and_not_its_symptoms(seen, code, codes):
    assert codes(**seen) == [code]


def test_a_check_that_ran_out_of_time_is_offered_more(codes):
    assert codes(fit="it did not finish in 1 s", fault="timeout") == ["tensorflow-broken"]
    assert Setting("doctor_timeout") in parts_of(codes.problems[0].fix)


NO_MIOPEN = {"libMIOpen.so": {"error": "libMIOpen.so: cannot open shared object file"}}
NO_RCCL = "ImportError: librccl.so.1: cannot open shared object file"


@pytest.mark.parametrize(
    ("seen", "expected"),
    [
        ({"gpus": GPU}, []),
        ({"arch": "gfx1036", "package": "tensorflow"}, []),
        ({"package": "tensorflow"}, ["cpu-only-build"]),
        ({"kfd": "denied"}, ["gpu-denied"]),
        ({"arch": "gfx1031"}, ["gfx-unsupported"]),
        ({"arch": "gfx1100", "release": "2.14.0.600"}, ["gpu-known-fault"]),
        ({"libraries": NO_MIOPEN}, ["library-missing"]),
        ({"error": NO_RCCL, "on_disk": {"librccl.so.1": ["/opt/rocm-5.7.1/lib"]}}, ["library-path"]),
        ({}, ["gpu-unseen"]),
    ],
)
def test_causes_on_a_gpu_of_amds(seen, expected, catalog):
    probed = {"gpus": [{"vendor": "amd", "arch": seen.get("arch", "gfx90a")}], "kfd": seen.get("kfd", "open")}
    hardware = parse_hardware(probed, {}, catalog)
    package = {"version": seen.get("release", "2.13.0.570"), "needs": NEEDS, "installer": "pip"}
    inventory = {"packages": {seen.get("package", "tensorflow-rocm"): package}, "libraries": seen.get("on_disk", {})}
    inventory |= {
        "executable": "python",
        "library_path": "",
        "rocm": "5.7",
        "shadows": {},
        "foreign_paths": {},
        "gfx_override": "",
    }
    answers = {"import": {"cuda": False}, "gpus": seen.get("gpus", []), "libraries": seen.get("libraries", {})}
    checks = {name: Check(name, "passed", json.dumps(answer)) for name, answer in answers.items()}
    checks |= {"import": Check("import", "failed", seen["error"])} if "error" in seen else {}
    problems, _ = diagnose(Evidence(identify(inventory, hardware, catalog), checks, hardware), catalog)
    assert [problem.code for problem in problems] == expected
