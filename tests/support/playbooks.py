"""Runs ansible-playbook as a user would."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]

TRAIN = """
import numpy as np, tensorflow as tf
x = np.linspace(-1, 1, 64, dtype="float32").reshape(-1, 1)
model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(1,))])
model.compile(tf.keras.optimizers.SGD(0.3), "mse")
assert model.fit(x, 3 * x + 1, epochs=20, verbose=0).history["loss"][-1] < 1e-3
print("trained", tf.__version__)
"""


@dataclass
class Outcome:
    """How a run has ended. `reports` has the report of each host."""

    status: int
    output: str
    reports: dict

    @property
    def report(self):
        (report,) = self.reports.values()
        return report

    @property
    def env(self):
        return self.report["envs"]["default"]

    @property
    def changed(self):
        return "changed=0" not in self.output

    @property
    def tasks(self):
        """The names of the tasks that were not skipped."""
        return re.findall(r"^TASK \[(.*)\] \**\n(?!skipping)", self.output, re.MULTILINE)

    def succeeded(self):
        assert self.status == 0, self.output
        return self

    def problem(self):
        """Return the first problem of a run that must have failed cleanly, and have shown it."""
        assert self.status != 0 and "Traceback" not in self.output, self.output
        problem = [*self.report["problems"], *(p for env in self.report["envs"].values() for p in env["problems"])][0]
        assert problem["message"] in self.output and problem["fix"] in self.output
        return problem


def run_playbook(directory, name, *options, inventory="localhost,", checkout=CHECKOUT, environment=None, **settings):
    """Run a playbook of `checkout` or of its playbooks/. It starts in `directory`, which has no ansible.cfg.

    `settings` are tfrig's variables without their prefix.
    """
    reports = directory / "reports"
    shutil.rmtree(reports, ignore_errors=True)
    variables = {f"tfrig_{key}": value for key, value in {"report_dir": reports, **settings}.items()}
    if inventory == "localhost,":
        variables.update(ansible_connection="local", ansible_python_interpreter=sys.executable)
    playbook = checkout / name if (checkout / name).exists() else checkout / "playbooks" / name
    command = [str(Path(sys.executable).with_name("ansible-playbook")), str(playbook)]
    command += [*(["-i", str(inventory)] if inventory else []), "-e", json.dumps(variables, default=str), *options]
    inherited = {key: value for key, value in os.environ.items() if key != "ANSIBLE_CONFIG"}
    inherited["JUPYTER_DATA_DIR"] = str(directory / "jupyter")
    result = subprocess.run(
        command,
        cwd=directory,
        env={**inherited, "ANSIBLE_NOCOLOR": "1", "ANSIBLE_FORCE_COLOR": "0", **(environment or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    found = {path.stem: json.loads(path.read_text()) for path in reports.glob("*.json")}
    return Outcome(result.returncode, result.stdout, found)


def run_play(playbook, directory, play, *options, environment=(), **settings):
    """Run a user's own play. `playbook` is `run_playbook` for `directory`, with any settings bound."""
    (directory / "mine.yml").write_text(json.dumps([{"hosts": "all", "gather_facts": False, **play}]))
    variables = {"ANSIBLE_COLLECTIONS_PATH": str(CHECKOUT / "collections"), **dict(environment)}
    return playbook("mine.yml", *options, checkout=directory, environment=variables, **settings)


def role(name, **keywords):
    """Return a task that imports one of our roles."""
    return {"import_role": {"name": f"tfrig.stack.{name}"}, **keywords}


def holds(*conditions):
    """Return a task that asserts these conditions, whatever the tags."""
    return {"assert": {"that": list(conditions)}, "tags": ["always"]}


def copy_checkout(target):
    """Copy what a fresh clone would hold, and return the copy's path."""
    ignored = shutil.ignore_patterns(
        ".git", ".venv", ".*_cache", ".ansible", ".hypothesis", "__pycache__", "locks", "wheelhouse"
    )
    return Path(shutil.copytree(CHECKOUT, target, symlinks=True, ignore=ignored))
