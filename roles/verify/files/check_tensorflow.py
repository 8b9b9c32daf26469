"""TensorFlow at work. Each check passes only on a correct result."""

import ctypes
import importlib
import os
import sys
from functools import partial
from typing import Tuple

import loaded
from runner import Checks, NotCheckedError, Task, is_waived, outcome, require

#: The X of TensorFlow's DsoLoader::GetXDsoHandle, for each library whose capitalized name is not that.
LOADERS = {
    "cudart": "CudaRuntime",
    "cublasLt": "CublasLt",
    "nvshmem_host": "Nvshmem",
    "nvinfer": "NvInfer",
    "nvinfer_plugin": "NvInferPlugin",
    "amdhip64": "Hip",
}
OFFICIAL_PACKAGES = ("tensorflow", "tensorflow-cpu", "tensorflow-gpu")
#: The C++ namespaces in which releases keep DsoLoader, as a mangled name spells them.
LOADER_NAMESPACES = ("3tsl", "15stream_executor")
#: Where releases keep get_loaded_tensorrt_version, newest first.
TENSORRT_MODULES = ("compiler.tf2tensorrt._pywrap_py_utils", "compiler.tf2tensorrt.wrap_py_utils")


def checks(task: Task) -> Checks:
    """Yield `import` and, if TensorFlow imports, the other checks that the lock lists."""
    yield "import", partial(imports, task)
    if is_waived("import", task):  # The other checks still need it, where it works.
        outcome(partial(imports, task))
    if not hasattr(sys.modules.get("tensorflow"), "__version__"):
        return
    import check_gpus  # noqa: PLC0415

    known = {**check_gpus.api.CHECKS, "loader": partial(loader, task), "tensorrt": partial(tensorrt, task)}
    for name in task["checks"]:
        if name in known:
            yield name, known[name]
    if "gpus" in task["checks"]:
        yield from check_gpus.checks(task)


def imports(task: Task) -> str:
    """Check that TensorFlow imports from the generation, in the locked version and for the locked accelerator."""
    os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] = "true"  # Other jobs may be using the GPUs.
    os.environ["TF_MIN_GPU_MULTIPROCESSOR_COUNT"] = "1"  # TensorFlow hides a small GPU beside a large one.
    os.environ["NVIDIA_TF32_OVERRIDE"] = "0"  # Results are compared with the CPU's.
    tf = loaded.tensorflow(task)
    stack = task["stack"]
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
    """Open a library with TensorFlow's own loader, as on a GPU, since its run paths may lead it elsewhere.

    Return False if TensorFlow has no function for that library.
    """
    frameworks = [path for path in loaded.mapped() if os.path.basename(path).startswith("libtensorflow_framework")]
    library = soname[len("lib") :].partition(".so")[0]
    function = f"Get{LOADERS.get(library, library.capitalize())}DsoHandle"
    if not frameworks:
        return False
    for namespace in LOADER_NAMESPACES:
        symbol = f"_ZN{namespace}8internal9DsoLoader{len(function)}{function}Ev"
        opener = getattr(ctypes.CDLL(frameworks[0]), symbol, None)
        if opener:
            opener(ctypes.create_string_buffer(256))  # Room for the StatusOr that it returns.
            return True
    return False


def loader(task: Task) -> str:
    """Check that TensorFlow's own loader finds the generation's GPU libraries, and not the host's copies."""
    for soname in filter(open_as_tensorflow, task["libraries"]):
        if not loaded.path_of(soname):
            needs_driver = loaded.load_all([soname], task)
            require(needs_driver, f"TensorFlow's loader does not find {soname}")
    found = [soname for soname in task["libraries"] if loaded.path_of(soname)]
    require(found, "TensorFlow's loader opened no GPU library")
    foreign = loaded.foreign_libraries(task["generation"])
    require(not foreign, f"TensorFlow loaded {', '.join(foreign)} in place of our own")
    return ", ".join(found)


def tensorrt(task: Task) -> str:
    """Check that TensorFlow gets the generation's TensorRT, in the locked version.

    From 1.15 TensorFlow opens it and asks its version. Before, tf.contrib links it, so the dynamic linker opens it.
    """
    soname = next(name for name in task["libraries"] if name.startswith("libnvinfer.so"))
    locked = task["stack"]["components"]["tensorrt"]
    found = None if locked.startswith("4") else _tensorrt_by_tensorflow()
    is_loaded = found and found[0]
    if not is_loaded and loaded.load_all([soname], task):
        raise NotCheckedError(f"{soname} links the driver's libcuda.so.1, and this host has no driver")
    if found is None:
        number = ctypes.CDLL(soname).getInferLibVersion()
        found = (number // 1000, number // 100 % 10, number % 100)
    version = ".".join(map(str, found))
    require(f"{locked}.".startswith(f"{version}."), f"TensorFlow finds TensorRT {version}, not {locked}")
    require(loaded.is_inside(loaded.path_of(soname) or "/", task["generation"]), f"{soname} is not ours")
    return f"{version}, as {soname}"


def _tensorrt_by_tensorflow() -> Tuple[int, ...]:
    """Return the version of TensorRT that TensorFlow has loaded, or (0,) if it has found none."""
    for name in TENSORRT_MODULES:
        try:
            module = importlib.import_module(f"tensorflow.{name}")
        except ImportError:
            continue
        # Asking for the version of one that is not there ends the process.
        return tuple(module.get_loaded_tensorrt_version()) if module.is_tensorrt_enabled() else (0,)
    raise ImportError("this TensorFlow has no module for TensorRT")
