"""What a TensorFlow that tfrig did not install really loads, and whether it works."""

import ctypes
import importlib
import json
import os
import sys
from functools import partial
from typing import Any, Callable, Dict, Iterator, Tuple

import loaded
from check_tensorflow import open_as_tensorflow


def checks(task: Dict[str, Any]) -> Iterator[Tuple[str, Callable[[], str]]]:
    os.environ.update(HOME=os.getcwd(), TF_FORCE_GPU_ALLOW_GROWTH="true")  # Keras writes its settings there.
    yield "import", imports
    yield "libraries", partial(libraries, task)
    if hasattr(sys.modules.get("tensorflow"), "__version__"):
        era = importlib.import_module("check_gpus").era
        yield "gpus", lambda: json.dumps(era.gpus())
        yield from ((name, era.CHECKS[name]) for name in task["checks"] if name in era.CHECKS)


def imports() -> str:
    tf = importlib.import_module("tensorflow")
    return json.dumps({"version": tf.__version__, "cuda": bool(tf.test.is_built_with_cuda())})


def libraries(task: Dict[str, Any]) -> str:
    """For each soname its `path` or the loader's `error`, and for cuDNN its `version`."""
    found: Dict[str, Dict[str, Any]] = {}
    for soname in task["libraries"]:
        open_as_tensorflow(soname)
        try:
            library = ctypes.CDLL(soname)
        except OSError as error:  # Later builds for ROCm open a name with a version in it.
            other = [path for path in loaded.mapped() if soname.endswith(".so") and f"/{soname}." in path]
            found[soname] = {"path": other[0]} if other else {"error": str(error)}
            continue
        found[soname] = {"path": loaded.path_of(soname)}
        if soname.startswith("libcudnn.") and task["ask_cudnn"]:
            found[soname]["version"] = library.cudnnGetVersion()
    return json.dumps(found)
