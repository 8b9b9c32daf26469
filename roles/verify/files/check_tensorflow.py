"""TensorFlow at work. Each check passes only on a correct result."""

import ctypes
import os
import sys
from functools import partial
from typing import Any, Callable, Dict, Iterator, Tuple

import loaded
from runner import NotCheckedError, require

#: Library -> the X of TensorFlow's DsoLoader::GetXDsoHandle.
LOADERS = {"cudart": "CudaRuntime", "cublasLt": "CublasLt", "nvshmem_host": "Nvshmem"}
LOADER_NAMESPACES = ("3tsl", "15stream_executor")


def checks(task: Dict[str, Any]) -> Iterator[Tuple[str, Callable[[], str]]]:
    yield "import", partial(imports, task)
    if not hasattr(sys.modules.get("tensorflow"), "__version__"):
        return
    import check_gpus  # noqa: PLC0415

    known: Dict[str, Any] = {**check_gpus.era.CHECKS, "loader": partial(loader, task)}
    yield from ((name, known[name]) for name in task["checks"] if name in known)
    if "gpus" in task["checks"]:
        yield from check_gpus.checks(task)


def imports(task: Dict[str, Any]) -> str:
    os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] = "true"  # Other jobs may be using the GPUs.
    os.environ["TF_MIN_GPU_MULTIPROCESSOR_COUNT"] = "1"  # TensorFlow hides a small GPU beside a large one.
    os.environ["NVIDIA_TF32_OVERRIDE"] = "0"  # Results are compared with the CPU's.
    try:
        import tensorflow as tf  # noqa: PLC0415
    except ImportError as error:
        if "libcuda.so.1: cannot open" in str(error) and not task["gpu_count"]:
            raise NotCheckedError("this wheel links the driver's libcuda.so.1, and this host has no driver") from error
        raise

    stack = task["stack"]
    require(loaded.is_inside(tf.__file__, task["generation"]), f"TensorFlow came from {tf.__file__}")
    wanted = stack["tensorflow"].partition(".post")[0]
    require(tf.__version__.startswith(wanted), f"TensorFlow says it is {tf.__version__}, not {wanted}")
    require(stack["accelerator"] != "cuda" or tf.test.is_built_with_cuda(), "this TensorFlow was built without CUDA")
    return str(tf.__version__)


def loader(task: Dict[str, Any]) -> str:
    """Have TensorFlow itself open each library, as it does on a GPU: its run paths could lead it elsewhere."""
    frameworks = [path for path in loaded.mapped() if os.path.basename(path).startswith("libtensorflow_framework")]
    framework = ctypes.CDLL(frameworks[0])
    for soname in task["libraries"]:
        library = soname[len("lib") :].partition(".so")[0]
        function = f"Get{LOADERS.get(library, library.capitalize())}DsoHandle"
        for namespace in LOADER_NAMESPACES:
            symbol = f"_ZN{namespace}8internal9DsoLoader{len(function)}{function}Ev"
            if hasattr(framework, symbol):
                getattr(framework, symbol)(ctypes.create_string_buffer(256))  # Room for the StatusOr that it returns.
                require(loaded.path_of(soname), f"TensorFlow's loader does not find {soname}")
    found = [soname for soname in task["libraries"] if loaded.path_of(soname)]
    require(found, "TensorFlow's loader opened no GPU library")
    foreign = loaded.strangers(task["generation"])
    require(not foreign, f"TensorFlow loaded {', '.join(foreign)} in place of our own")
    return ", ".join(found)
