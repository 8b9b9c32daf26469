"""What a TensorFlow that tfrig did not install really loads, and whether it works."""

import ctypes
import importlib
import json
import os
import sys
from functools import partial
from typing import Any, Dict

import loaded
from check_tensorflow import open_as_tensorflow
from runner import Checks, Task


def checks(task: Task) -> Checks:
    """Yield `import`, `libraries` and, if TensorFlow imports, `gpus` and the workloads that the task lists."""
    os.environ.update(HOME=os.getcwd(), TF_FORCE_GPU_ALLOW_GROWTH="true")  # Keras writes its settings there.
    yield "import", imports
    yield "libraries", partial(libraries, task)
    if hasattr(sys.modules.get("tensorflow"), "__version__"):
        api = importlib.import_module("check_gpus").api
        yield "gpus", lambda: json.dumps(api.gpus())
        for name in task["checks"]:
            if name in api.CHECKS:
                yield name, api.CHECKS[name]


def imports() -> str:
    """Import TensorFlow. Return as JSON its `version`, and whether it was built with `cuda`."""
    tf = importlib.import_module("tensorflow")
    return json.dumps({"version": tf.__version__, "cuda": bool(tf.test.is_built_with_cuda())})


def libraries(task: Task) -> str:
    """Open each GPU library. Return as JSON its `path` or the loader's `error`, and for cuDNN its `version`."""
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
