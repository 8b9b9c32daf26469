"""mypy refuses an install from which a step is left out."""

import itertools
import os
import re
import subprocess
import sys

from tests.support.playbooks import CHECKOUT

#: mypy reads only these, which takes seconds. Their own imports count as `Any`.
SOURCES = [
    "plugins/module_utils/common/data.py",
    "plugins/plugin_utils/workflow/results.py",
    "plugins/plugin_utils/workflow/host_result.py",
    "plugins/plugin_utils/workflow/pipeline.py",
    "plugins/plugin_utils/workflow/transaction.py",
]
IMPORTS = """
from plugins.plugin_utils.workflow.pipeline import assemble_all, find_work, install_missing, verify_all
from plugins.plugin_utils.workflow.transaction import commit, prepare_and_build
"""
STEPS = ["find_work", "install_missing", "assemble_all", "verify_all", "commit"]


def install_without(left_out):
    lines = [IMPORTS, "def install(session) -> None:", "    host0 = prepare_and_build(session)"]
    for number, step in enumerate(step for step in STEPS if step != left_out):
        lines.append(f"    host{number + 1} = {step}(session, host{number})")
    return "\n".join(lines)


def test_the_step_after_a_forgotten_one_is_an_error(tmp_path):
    for left_out in ["nothing", *STEPS[:-1]]:
        (tmp_path / f"without_{left_out}.py").write_text(install_without(left_out))
    options = ["--config-file=", "--follow-imports=skip", "--explicit-package-bases", f"--cache-dir={os.devnull}"]
    command = [sys.executable, "-m", "mypy", *options, *SOURCES, *tmp_path.iterdir()]
    variables = {**os.environ, "MYPYPATH": str(tmp_path)}
    output = subprocess.run(command, cwd=CHECKOUT, env=variables, capture_output=True, text=True, check=False).stdout
    refused_by = {}
    for left_out, step in re.findall(r'without_(\w+)\.py:\d+: error: .*?"(\w+)"(?: has| cannot)', output):
        refused_by.setdefault(left_out, step)
    assert refused_by == dict(itertools.pairwise(STEPS)), output
