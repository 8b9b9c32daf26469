"""Runs the commands of docs/getting-started.md, and compares what they print with the page."""

import os
import re
import subprocess

from tests.support.manual import example, examples
from tests.support.playbooks import CHECKOUT

PAGE = "getting-started.md"


def pattern_of(shown):
    """`...` stands for any lines. The registries move on, so the version of a package that comes or goes may differ."""
    pattern = ""
    for line in shown.splitlines():
        if line == "...":
            pattern += r"(?:.*\n)*?"
        elif package := re.fullmatch(r"([+-] \S+) [\d.]+", line):
            pattern += rf"{re.escape(package[1])} \S+\n"
        else:
            pattern += rf"{re.escape(line)}\n"
    return pattern


def test_each_command_prints_what_the_page_shows(tmp_path, cache_dir, x86_64):
    project = tmp_path / "thesis"
    project.mkdir()
    variables = {
        **os.environ,
        "CHECKOUT": str(CHECKOUT),
        "TFRIG_ROOT": str(tmp_path / "root"),
        "TFRIG_CACHE_DIR": str(cache_dir),
        "TFRIG_SET": "hardware.gpus=[]",
    }
    steps = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", "".join(examples(PAGE, "console")), re.MULTILINE)
    assert len(steps) > 5
    for command, shown in steps:
        if "train.py" in command:
            (project / "train.py").write_text(example(PAGE, "python"))
        script = f'exec 2>&1; tfrig() {{ "$CHECKOUT/run" tfrig "$@"; }}; {command}'
        result = subprocess.run(
            ["sh", "-c", script], cwd=project, env=variables, stdout=subprocess.PIPE, text=True, check=False
        )
        assert result.returncode == 0 and re.fullmatch(pattern_of(shown), result.stdout), f"{command}\n{result.stdout}"
