"""Locks with the real interpreter and installers, and a small package that trains in place of TensorFlow."""

import hashlib
import io
import json
import subprocess
import sys
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

from plugins.module_utils.common.lock import Lock, LockedFile, Runtime
from plugins.plugin_utils.lockfile.text import lock_text
from tests.support.mirror import Mirror
from tests.support.playbooks import CHECKOUT

LEARNER = """
import contextlib, importlib
def train():
    with contextlib.suppress(ImportError):
        import accelerator
    rate = sum(importlib.import_module(f"learner.part{{number}}").RATE for number in range({parts}))
    weight = 0.0
    for _ in range(200):
        weight -= rate * 2 * (weight - 3)
    assert abs(weight - 3) < 1e-6
    return "trained {number}"
"""
PARTS = 40
TRAIN = "import learner; print(learner.train())"


def wheel(name, version, files, needs=(), more=""):
    info = f"{name}-{version}.dist-info"
    files = {
        **files,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{more}"
        + "".join(f"Requires-Dist: {line}\n" for line in needs),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path, text in {
            **files,
            f"{info}/RECORD": "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"]),
        }.items():
            member = zipfile.ZipInfo(path)
            member.external_attr = (0o100755 if "/bin/" in path else 0o100644) << 16
            archive.writestr(member, text)
    return content.getvalue()


@dataclass
class Box:
    """One ROOT. Request `number` is for learner of that version."""

    directory: Path
    root: Path
    mirror: Mirror
    #: A real lock, whose interpreter and installers the mirror holds.
    base: Lock
    lock_name: str
    #: For a ROOT on another machine: its name as `host`, and the command that leads there as `ssh`.
    distant: tuple = ()

    def serve(self, name, version, content, file=None, source="pypi", component="tf_wheel"):
        file = file or f"{name}-{version}-py3-none-any.whl"
        self.mirror.files[file] = content
        return LockedFile(name, version, component, source, file, len(content), hashlib.sha256(content).hexdigest())

    def settings(self, number, more=(), without=(), environment="default", slot="", release=None):
        """Write a request's lock, with `more` files and `without` some of Python's. Return the settings for it."""
        parts = {f"learner/part{each}.py": f"RATE = {0.1 / PARTS}\n" for each in range(PARTS)}
        code = {"learner/__init__.py": LEARNER.format(parts=PARTS, number=number), "learner/weights": "0" * 400_000}
        files = [file for file in self.base.files if file.component != "tf_wheel" and file.name not in without]
        files.append(self.serve("learner", str(number), wheel("learner", number, {**code, **parts})))
        files.append(self.serve("helper", str(number // 3), wheel("helper", number // 3, {"helper.py": ""})))
        request = {"packages": [f"learner=={number}"]}
        stack = replace(self.base.stack, package="learner", tensorflow=release or self.base.stack.tensorflow)
        lock = replace(self.base, request=request, stack=stack, runtime=Runtime([], {}, []), files=(*files, *more))
        locks = self.directory / f"locks-{number}"
        locks.mkdir(exist_ok=True)
        (locks / self.lock_name.replace("default", environment).replace(".lock", f"{slot}.lock")).write_text(
            lock_text(lock)
        )
        return {"envs": {environment: request}, "lock_dir": str(locks), "frozen": True}

    def start(self, goal, task=(), **settings):
        mirrors = {"pypi": f"{self.mirror.url}/simple", "conda": f"{self.mirror.url}/files"}
        mirrors["nvidia"] = mirrors["conda"]
        places = {
            "root": str(self.root),
            "cache_dir": str(self.directory / "cache"),
            "lock_dir": str(self.directory / "locks"),
        }
        settings = {**places, "mirrors": mirrors, "hardware": {"gpus": []}, **settings}
        task = json.dumps(
            {"goal": goal, "settings": settings, "scratch": str(self.directory), **dict(self.distant), **dict(task)}
        )
        command = [sys.executable, "-m", "tests.faults.driver", task]
        return subprocess.Popen(command, cwd=CHECKOUT, stdout=subprocess.PIPE, start_new_session=True)

    def run(self, goal, task=(), **settings):
        """Return the result that tests/faults/driver.py prints, or None if the run was killed."""
        return self.wait(self.start(goal, task, **settings))

    @staticmethod
    def wait(process):
        output = process.communicate()[0]
        assert process.returncode in (0, -9)
        return None if process.returncode else json.loads(output)

    def must(self, goal, task=(), **settings):
        result = self.run(goal, task, **settings)
        assert result["problems"] == [], result["problems"]
        return result

    def refuses(self, goal, task=(), **settings):
        return self.run(goal, task, **settings)["problems"][0]

    def install(self, number, **options):
        return self.must("install", **self.settings(number, **options))

    @property
    def link(self):
        return self.root / "envs/default"

    def trains(self, link=None):
        """Train in the live environment, and return its version of learner."""
        python = (link or self.link) / "bin/python"
        return int(subprocess.check_output([python, "-B", "-c", TRAIN], env={}, text=True).removeprefix("trained "))
