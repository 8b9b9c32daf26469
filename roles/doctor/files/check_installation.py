"""What a TensorFlow that tfrig did not install really loads, and whether it works."""

import ctypes
import importlib
import json
import os
import subprocess
import sys
from functools import partial
from typing import Any, Dict, List

import loaded
from check_tensorflow import open_as_tensorflow
from runner import IMPORTS, Checks, Task, frames_of

OWN = ("tensorflow", "keras", "tf_keras")
#: The other packages through which the import has failed, the outermost first, and how many are tried without.
FAILED_THROUGH: List[str] = []
MOST_BLOCKED = 2


def checks(task: Task) -> Checks:
    """Yield `import`, `libraries` and, if TensorFlow imports, `gpus` and the task's workloads.

    The last, `loaded`, has the modules that were looked for.
    """
    os.environ.update(HOME=os.getcwd(), TF_FORCE_GPU_ALLOW_GROWTH="true")  # Keras writes its settings there.
    yield "import", imports
    if FAILED_THROUGH:
        yield "optional", optional_import
    yield "libraries", partial(libraries, task)
    if hasattr(sys.modules.get("tensorflow"), "__version__"):
        api = importlib.import_module("check_gpus").api
        yield "gpus", lambda: json.dumps(api.gpus())
        for name in task["checks"]:
            if name in api.CHECKS:
                yield name, api.CHECKS[name]
    yield (
        "loaded",
        lambda: json.dumps(sorted({*IMPORTS.in_this_process, *(name for name in sys.modules if "." not in name)})),
    )


def imports() -> str:
    """Import TensorFlow. Return as JSON its `version`, and whether it was built with `cuda`."""
    try:
        tf = importlib.import_module("tensorflow")
    except Exception as error:
        FAILED_THROUGH.extend(module for module in reversed(frames_of(error)) if not module.startswith(OWN))
        raise
    return json.dumps({"version": tf.__version__, "cuda": bool(tf.test.is_built_with_cuda())})


def optional_import() -> str:
    """Return as JSON the module of the failed import without which TensorFlow imports, or null."""
    for module in FAILED_THROUGH[:MOST_BLOCKED]:
        program = f"import sys; sys.modules[{module!r}] = None; import tensorflow; tensorflow.keras.layers"
        if not subprocess.call([sys.executable, "-c", program]):
            return json.dumps(module)
    return json.dumps(None)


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
