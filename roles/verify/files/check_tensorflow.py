"""TensorFlow at work. Each check passes only on a correct result."""

import ctypes
import importlib
import os
import sys
from functools import partial
from typing import Any, Callable, Dict, Iterator, Tuple

import loaded
from runner import NotCheckedError, is_waived, outcome, require

#: Library -> the X of TensorFlow's DsoLoader::GetXDsoHandle.
LOADERS = {"cudart": "CudaRuntime", "cublasLt": "CublasLt", "nvshmem_host": "Nvshmem"}
LOADERS.update(nvinfer="NvInfer", nvinfer_plugin="NvInferPlugin", amdhip64="Hip")
OFFICIAL_PACKAGES = ("tensorflow", "tensorflow-cpu", "tensorflow-gpu")
LOADER_NAMESPACES = ("3tsl", "15stream_executor")
#: Where releases keep get_loaded_tensorrt_version, newest first.
TENSORRT_MODULES = ("compiler.tf2tensorrt._pywrap_py_utils", "compiler.tf2tensorrt.wrap_py_utils")


def checks(task: Dict[str, Any]) -> Iterator[Tuple[str, Callable[[], str]]]:
    yield "import", partial(imports, task)
    if is_waived("import", task):  # The other checks still need it, where it works.
        outcome(partial(imports, task))
    if not hasattr(sys.modules.get("tensorflow"), "__version__"):
        return
    import check_gpus  # noqa: PLC0415

    known: Dict[str, Any] = {**check_gpus.era.CHECKS, "loader": partial(loader, task)}
    known["tensorrt"] = partial(tensorrt, task)
    yield from ((name, known[name]) for name in task["checks"] if name in known)
    if "gpus" in task["checks"]:
        yield from check_gpus.checks(task)


def imports(task: Dict[str, Any]) -> str:
    os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] = "true"  # Other jobs may be using the GPUs.
    os.environ["TF_MIN_GPU_MULTIPROCESSOR_COUNT"] = "1"  # TensorFlow hides a small GPU beside a large one.
    os.environ["NVIDIA_TF32_OVERRIDE"] = "0"  # Results are compared with the CPU's.
    tf, stack = loaded.tensorflow(task), task["stack"]
    require(loaded.is_inside(tf.__file__, task["generation"]), f"TensorFlow came from {tf.__file__}")
    wanted = stack["tensorflow"].partition(".post")[0]
    if stack["package"] not in OFFICIAL_PACKAGES:  # Other makers number patches in their own ways.
        wanted = ".".join(wanted.split(".")[:2]) + "."
    if stack["accelerator"] == "rocm":
        require(tf.test.is_built_with_rocm(), "this TensorFlow was built without ROCm")
    require(tf.__version__.startswith(wanted), f"TensorFlow says it is {tf.__version__}, not {wanted}")
    require(stack["accelerator"] != "cuda" or tf.test.is_built_with_cuda(), "this TensorFlow was built without CUDA")
    return str(tf.__version__)


def open_as_tensorflow(soname: str) -> bool:
    """As it does on a GPU: its run paths may lead it elsewhere. False where it has no function for that library."""
    frameworks = [path for path in loaded.mapped() if os.path.basename(path).startswith("libtensorflow_framework")]
    library = soname[len("lib") :].partition(".so")[0]
    function = f"Get{LOADERS.get(library, library.capitalize())}DsoHandle"
    for namespace in LOADER_NAMESPACES if frameworks else ():
        opener = getattr(
            ctypes.CDLL(frameworks[0]), f"_ZN{namespace}8internal9DsoLoader{len(function)}{function}Ev", None
        )
        if opener:
            opener(ctypes.create_string_buffer(256))  # Room for the StatusOr that it returns.
            return True
    return False


def loader(task: Dict[str, Any]) -> str:
    for soname in filter(open_as_tensorflow, task["libraries"]):
        require(
            loaded.path_of(soname) or loaded.load_all([soname], task), f"TensorFlow's loader does not find {soname}"
        )
    found = [soname for soname in task["libraries"] if loaded.path_of(soname)]
    require(found, "TensorFlow's loader opened no GPU library")
    foreign = loaded.foreign_libraries(task["generation"])
    require(not foreign, f"TensorFlow loaded {', '.join(foreign)} in place of our own")
    return ", ".join(found)


def tensorrt(task: Dict[str, Any]) -> str:
    """From 1.15 TensorFlow opens it and asks its version. Before, tf.contrib links it, so the dynamic linker does."""
    soname = next(name for name in task["libraries"] if name.startswith("libnvinfer.so"))
    found = _tensorrt_by_tensorflow() if task["stack"]["components"]["tensorrt"][0] != "4" else None
    if not (found and found[0]) and loaded.load_all([soname], task):
        raise NotCheckedError(f"{soname} links the driver's libcuda.so.1, and this host has no driver")
    if found is None:
        number = ctypes.CDLL(soname).getInferLibVersion()
        found = (number // 1000, number // 100 % 10, number % 100)
    version, locked = ".".join(map(str, found)), task["stack"]["components"]["tensorrt"]
    require(f"{locked}.".startswith(f"{version}."), f"TensorFlow finds TensorRT {version}, not {locked}")
    require(loaded.is_inside(loaded.path_of(soname) or "/", task["generation"]), f"{soname} is not ours")
    return f"{version}, as {soname}"


def _tensorrt_by_tensorflow() -> Tuple[int, ...]:
    for name in TENSORRT_MODULES:
        try:
            module = importlib.import_module(f"tensorflow.{name}")
        except ImportError:
            continue
        # Asking for the version of one that is not there ends the process.
        return tuple(module.get_loaded_tensorrt_version()) if module.is_tensorrt_enabled() else (0,)
    raise ImportError("this TensorFlow has no module for TensorRT")
