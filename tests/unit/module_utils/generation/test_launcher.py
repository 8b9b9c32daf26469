import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from plugins.module_utils.common.lock import Runtime, Stack
from plugins.module_utils.generation import launcher
from plugins.plugin_utils.base.collection import role_programs
from tests.support.locks import sample_lock

STACK = Stack("2.22.0", "tensorflow", "3.12", "cuda", {})
LOCK = replace(sample_lock(), stack=STACK, runtime=Runtime([], {"CUDA_CACHE_MAXSIZE": "5"}, []))
SHOW = "import json, os; print(json.dumps(dict(os.environ)))"


@pytest.fixture
def generation(tmp_path):
    directory = tmp_path / "my (1) stack*!"
    for name in ("bin", "libexec"):
        (directory / name).mkdir(parents=True)
    (directory / launcher.HIDDEN_PYTHON).symlink_to(sys.executable)
    (directory / "bin/python").write_text(launcher.wrapper(directory, LOCK))
    (directory / "bin/python").chmod(0o755)
    (directory / "bin/activate").write_text(launcher.activate(directory, tmp_path / "envs/default", LOCK))
    return directory


def variables_inside(generation, **outside):
    return json.loads(subprocess.check_output([generation / "bin/python", "-c", SHOW], env=outside))


def test_ours_come_first_and_the_users_stay(generation):
    theirs = {
        "LD_LIBRARY_PATH": "/mine",
        "XLA_FLAGS": "--xla_dump_to=/d",
        "PATH": "/usr/bin",
        "CUDA_CACHE_MAXSIZE": "9",
    }
    found = variables_inside(generation, PYTHONHOME="/stray", **theirs)
    assert found["LD_LIBRARY_PATH"].startswith(f"{generation}/cuda/lib64:/mine")
    assert found["PATH"] == f"{generation}/bin:{generation}/cuda/bin:/usr/bin"
    assert found["XLA_FLAGS"] == f'--xla_dump_to=/d --xla_gpu_cuda_data_dir="{generation}/cuda"'
    assert found["CUDA_CACHE_MAXSIZE"] == "9" and "PYTHONHOME" not in found


def test_the_locks_flags_for_xla_are_added_once_and_yield_to_the_users(generation):
    lock = replace(LOCK, runtime=replace(LOCK.runtime, xla_flags=["--xla_slow=true"]))
    (generation / "bin/python").write_text(launcher.wrapper(generation, lock))
    found = variables_inside(generation, XLA_FLAGS="--xla_dump_to=/d")
    assert found["XLA_FLAGS"].startswith("--xla_dump_to=/d --xla_slow=true --xla_gpu_cuda_data_dir=")
    assert variables_inside(generation, **found) == found
    assert "--xla_slow=true" not in variables_inside(generation, XLA_FLAGS="--xla_slow=false")["XLA_FLAGS"]


def test_an_empty_environment_gets_no_empty_entry_and_children_add_nothing(generation):
    found = variables_inside(generation)
    assert "" not in found["LD_LIBRARY_PATH"].split(":") + found["PATH"].split(":")
    assert found["CUDA_CACHE_MAXSIZE"] == "5"
    assert variables_inside(generation, **found) == found


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_deactivate_undoes_activate_even_twice_over(shell, generation):
    script = 'set -eu; env; echo ==; . "$1"; . "$1"; command -v python; echo ==; deactivate; env; true'
    outside = {"PATH": "/usr/bin:/bin", "XLA_FLAGS": "--a='b c'", "PYTHONHOME": "/stray"}
    output = subprocess.check_output([shell, "-c", script, shell, generation / "bin/activate"], env=outside, text=True)
    before, python, after = output.split("==\n")
    assert python.strip() == str(generation / "bin/python")
    assert sorted(before.splitlines()) == sorted(after.splitlines())


@pytest.mark.parametrize(("shell", "kind"), [("fish", "fish"), ("tcsh", "csh")])
def test_fish_and_csh_get_what_sh_gets_and_can_undo_it(shell, kind, generation, tmp_path):
    if not shutil.which(shell):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {shell}")
    (generation / launcher.TRANSLATOR).write_text(role_programs("activate/files/translate.py")["translate.py"])
    (tmp_path / "ours").write_text(launcher.activate_in(kind, generation, tmp_path / "envs/default"))
    prompt = "fish_prompt; echo" if kind == "fish" else "echo $prompt:q"
    lines = [
        "set prompt = '> '" if kind == "csh" else "",
        "env",
        prompt,
        "echo ==",
        "source ours",
        "source ours",
        "env",
        prompt,
    ]
    (tmp_path / "script").write_text("\n".join([*lines, "echo ==", "deactivate", "env", prompt, ""]))
    outside = {"PATH": "/usr/bin:/bin", "XLA_FLAGS": "--a='b  c!' \"$x\" \\ *", "PYTHONHOME": "/x", "HOME": tmp_path}
    output = subprocess.check_output([shell, "script"], env=outside, cwd=tmp_path, text=True)
    before, inside, after = (part.splitlines() for part in output.split("==\n"))
    in_sh = subprocess.check_output(["sh", "-c", '. "$0"; env', generation / "bin/activate"], env=outside, text=True)
    assert {line for line in in_sh.splitlines() if not line.startswith("PWD=")} <= set(inside)
    assert inside[-1] == f"(default) {before[-1]}" and "PYTHONHOME=/x" not in inside
    assert sorted(before) == sorted(after)


def test_a_script_starts_from_a_path_with_a_space(generation):
    script = generation / "bin/tool"
    script.write_bytes(
        launcher.shebang(generation) + b"import os, sys; print(sys.argv[1], os.environ['CUDA_CACHE_MAXSIZE'])"
    )
    script.chmod(0o755)
    assert subprocess.check_output([script, "a b"], env={}, text=True) == "a b 5\n"


def test_the_driver_is_found_where_the_probe_found_it_for_as_long_as_it_is_there(generation, tmp_path):
    driver = tmp_path / "the $(driver) *"
    driver.mkdir()
    (generation / ".tfrig").mkdir()
    (generation / launcher.DRIVER_PATH).write_text(f"{driver}:/tools\n")
    assert str(driver) not in variables_inside(generation)["LD_LIBRARY_PATH"]
    (driver / "libcuda.so.1").touch()
    found = variables_inside(generation)
    assert found["LD_LIBRARY_PATH"] == f"{generation}/cuda/lib64:{driver}:/tools:{generation}/cuda/driver"
    assert variables_inside(generation, **found) == found
