"""Runs the command as a user would."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from tests.support.playbooks import CHECKOUT

START = "import sys; sys.path[0] = sys.argv.pop(1); from plugins.plugin_utils.cli.main import main; main()"


@dataclass(frozen=True)
class Command:
    """`tfrig`, started in `directory`, with a ROOT and a cache of the test's."""

    directory: Path
    #: None leaves it to each host.
    root: Path | None
    cache: Path
    checkout: Path = CHECKOUT
    #: The value of TFRIG_SET. The tests share their downloads.
    settings = "hardware.gpus=[] keep_cache=true"

    def at(self, directory):
        directory.mkdir(parents=True, exist_ok=True)
        return replace(self, directory=directory)

    def start(self, *words, variables=(), **keywords):
        """Start the command. The machine's own GPU, if it has one, is declared away."""
        own = {"TFRIG_ROOT": self.root or "", "TFRIG_CACHE_DIR": self.cache, "TFRIG_SET": self.settings}
        own["JUPYTER_DATA_DIR"] = (self.root or self.cache).parent / "jupyter"
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **keywords}
        command = [sys.executable, "-c", START, self.checkout, *words]
        environment = {**os.environ, **own, **dict(variables)}
        return subprocess.Popen(command, cwd=self.directory, env=environment, text=True, **streams)

    def __call__(self, *words, status=0, stdin="", **keywords):
        process = self.start(*words, **keywords)
        output, errors = process.communicate(stdin)
        assert process.returncode == status and "Traceback" not in errors, output + errors
        return subprocess.CompletedProcess(words, status, output, errors)

    def report(self, *words, **keywords):
        return json.loads(self(*words, "--json", **keywords).stdout)

    def env(self, *words, **keywords):
        (env,) = self.report(*words, **keywords)["envs"].values()
        return env

    def problem(self, *words, **keywords):
        """Return the first problem of a command that must fail, and must have shown it."""
        result = self("--json", *words, status=1, **keywords)
        report = json.loads(result.stdout)
        problems = [*report["problems"], *(problem for env in report["envs"].values() for problem in env["problems"])]
        assert problems[0]["message"] in result.stderr and problems[0]["fix"] in result.stderr
        return problems[0]

    def python(self, code):
        return self("run", "python", "-c", code).stdout.strip()

    def files(self):
        """Return the content of each file that is meant to be committed."""
        paths = [*self.directory.glob("tfrig.yml"), *self.directory.glob("locks/*")]
        return {path: path.read_bytes() for path in paths}
