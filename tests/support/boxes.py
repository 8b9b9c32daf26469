"""An environment on this machine, which the tests of one class share."""

import subprocess
from pathlib import Path
from types import SimpleNamespace

from plugins.module_utils.common.checks import CheckTask
from plugins.module_utils.generation.checks import run_checks
from plugins.plugin_utils.base.collection import role_programs


def installed(playbook_in, tmp_path_factory, **request):
    directory = tmp_path_factory.mktemp("box")
    playbook = playbook_in(directory)
    first = playbook("gpu_box.yml", **request).succeeded()
    link = Path(first.env["path"])

    def python(*arguments, program="python"):
        return subprocess.check_output([link / "bin" / program, *arguments], env={}, text=True, cwd=directory).strip()

    def again(name="gpu_box.yml", *options, **changes):
        return playbook(name, *options, **{**request, **changes})

    return SimpleNamespace(first=first, link=link, python=python, again=again, directory=directory)


def run_suite(link, suite, more_programs=(), **task):
    """One suite of checks, whether or not the environment's lock asks for it."""
    programs = role_programs("verify/files/*.py") | dict(more_programs)
    return list(map(vars, run_checks(link.resolve(), programs, CheckTask((suite,), 300, **task))))
