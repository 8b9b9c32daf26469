"""The one module that brings its own code, as Ansible hands it to a host's Python."""

import json
import subprocess
import sys

import pytest

from plugins.module_utils.common.data import dumps, loads
from plugins.module_utils.ops.base import Host
from plugins.module_utils.ops.status import Probe
from plugins.plugin_utils.adapter.connection import status_sources
from tests.support.playbooks import CHECKOUT


@pytest.mark.parametrize("how", [["-"], ["module.py"], ["-I", "module.py"]], ids=["pipelined", "copied", "isolated"])
def test_it_answers_beside_files_with_the_names_of_pythons_own(how, tmp_path):
    root = tmp_path / """r\u00f6\"\"\"t\\"""
    arguments = {"code": status_sources(), "request": dumps([Host(str(root)), Probe(("default",))])}
    text = (CHECKOUT / "plugins/modules/host_status.py").read_text()
    (tmp_path / "module.py").write_text(
        text := text.replace("<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>", json.dumps(arguments))
    )
    for name in ("json", "random", "platform"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong one')")
    output = subprocess.check_output([sys.executable, *how], input=text, cwd=tmp_path, text=True)
    status = loads(json.loads(output)["reply"])
    assert status.root == str(root) and status.problem.code == "root-unfit" and status.hardware["system"] == "linux"
