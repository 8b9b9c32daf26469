"""JupyterLab is there, and a kernel runs a cell."""

import os
from functools import partial
from typing import Any, Dict, List

from runner import Checks, Task, output_of, require

CELL = "import importlib.util; print(importlib.util.find_spec('tensorflow').origin)"
SECONDS = 120


def checks(task: Task) -> Checks:
    """Yield the check `jupyter`."""
    yield "jupyter", partial(runs_a_cell, task)


def runs_a_cell(task: Task) -> str:
    """Check that JupyterLab starts, and that a cell in a new kernel finds the generation's TensorFlow."""
    # The user's own kernels and settings stay out of it, and nothing is written to their home.
    for name in ("JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        os.environ[name] = os.getcwd()
    from jupyter_client.manager import start_new_kernel  # noqa: PLC0415

    version = output_of([os.path.join(task["generation"], "bin", "jupyter-lab"), "--version"]).split()[-1]
    manager, client = start_new_kernel(startup_timeout=SECONDS, kernel_name="python3")
    messages: List[Dict[str, Any]] = []
    try:
        client.execute_interactive(CELL, timeout=SECONDS, output_hook=messages.append)
    finally:
        manager.shutdown_kernel(now=True)
    output = "".join(message["content"].get("text", message["content"].get("evalue", "")) for message in messages)
    require(task["generation"] in output, f"a cell did not find our TensorFlow: {output}")
    return f"JupyterLab {version}"
