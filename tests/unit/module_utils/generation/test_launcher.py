import json
import subprocess
import sys
from dataclasses import replace

import pytest

from plugins.module_utils.common.lock import Runtime, Stack
from plugins.module_utils.generation import launcher
from tests.support.locks import sample_lock

STACK = Stack("2.22.0", "tensorflow", "3.12", "cuda", {})
LOCK = replace(sample_lock(), stack=STACK, runtime=Runtime([], {"CUDA_CACHE_MAXSIZE": "5"}, []))
SHOW = "import json, os; print(json.dumps(dict(os.environ)))"


@pytest.fixture
def generation(tmp_path):
    directory = tmp_path / "my (1) stack*"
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


def test_a_script_starts_from_a_path_with_a_space(generation):
    script = generation / "bin/tool"
    script.write_bytes(
        launcher.shebang(generation) + b"import os, sys; print(sys.argv[1], os.environ['CUDA_CACHE_MAXSIZE'])"
    )
    script.chmod(0o755)
    assert subprocess.check_output([script, "a b"], env={}, text=True) == "a b 5\n"


def test_the_driver_is_found_where_the_probe_found_it_for_as_long_as_it_is_there(generation, tmp_path):
    (driver := tmp_path / "the $(driver) *").mkdir()
    (generation / ".tfrig").mkdir()
    (generation / launcher.DRIVER_PATH).write_text(f"{driver}:/tools\n")
    assert str(driver) not in variables_inside(generation)["LD_LIBRARY_PATH"]
    (driver / "libcuda.so.1").touch()
    found = variables_inside(generation)
    assert found["LD_LIBRARY_PATH"] == f"{generation}/cuda/lib64:{driver}:/tools"
    assert variables_inside(generation, **found) == found
