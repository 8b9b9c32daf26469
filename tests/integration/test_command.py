"""The command on this machine, with the real registries."""

import contextlib
import json
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from plugins.plugin_utils.lockfile.text import read_lock
from tests.support.command import Command
from tests.support.git_projects import commit, project
from tests.support.playbooks import TRAIN, run_playbook

long = pytest.mark.long
SETTINGS = "# For the paper.\nname: thesis\ntensorflow: 2.15  # as reviewed\npackages:\n  - tomli-w  # for results\n"
HERE = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
IN_A_KERNEL = """
from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel(kernel_name="tfrig-thesis")
print(client.execute_interactive("import mine")["content"]["status"])
manager.shutdown_kernel(now=True)
"""


def changes(result):
    return [line.rpartition(" ")[0] for line in result.stdout.splitlines() if line[0] in "+-"]


def packages(directory):
    return {path.name.split(".")[1]: read_lock(path).packages for path in directory.glob("locks/*.lock.txt")}


@pytest.fixture
def new(tmp_path, cache_dir):
    return Command(tmp_path, tmp_path / "root", cache_dir).at(tmp_path / "thesis")


def installed_project(home, cache_dir):
    """Return the command in a project that `tfrig run` has installed, in a ROOT of its own."""
    tfrig = Command(home, home / "my root", cache_dir).at(home / "it's my th\u00e8se")
    (tfrig.directory / "tfrig.yml").write_text(SETTINGS)
    first = tfrig("run", "python", "-c", "import tomli_w; print('only this')")
    assert first.stdout == "only this\n"
    assert "+ tensorflow-cpu 2.15.1\n" in first.stderr and "\x1b" not in first.stderr
    return tfrig


@pytest.fixture(scope="module")
def tfrig(tmp_path_factory, cache_dir, x86_64):
    """A project for the tests that leave its files and its live generation as they found them."""
    return installed_project(tmp_path_factory.mktemp("home"), cache_dir)


@pytest.fixture
def own(tmp_path, cache_dir, x86_64):
    """A project that one test may change."""
    return installed_project(tmp_path / "home", cache_dir)


@pytest.mark.long
def test_add_and_rollback_say_what_came_and_went(tfrig):
    added = tfrig("add", "iniconfig")
    assert changes(added) == ["+ iniconfig"] and len(added.stdout.splitlines()) == 2
    assert (tfrig.directory / "tfrig.yml").read_text() == f"{SETTINGS}  - iniconfig\n"
    installed = tfrig.env("install")
    run = [check["name"] for check in installed["checks"] if "carried_from" not in check]
    assert run == ["import", "tensorboard", "import-iniconfig"]
    back = tfrig("rollback", "--restore-lock")
    assert changes(back) == ["- iniconfig"] and "-   - iniconfig" in back.stderr
    assert (tfrig.directory / "tfrig.yml").read_text() == SETTINGS
    generations = {each["generation"]: each for each in tfrig.env("list")["generations"]}
    assert [number for number in generations if generations[number]["live"]] == [1]
    assert generations[1]["bytes"] > 10**9 and generations[installed["generation"]]["bytes"] > 10**9


def test_run_is_the_program(tfrig):
    result = tfrig("run", "sh", "-c", 'cat; echo "$@"; exit 7', "-", "--json", "-q", "a b", stdin="in\n", status=7)
    assert (result.stdout, result.stderr) == ("in\n--json -q a b\n", "")
    process = tfrig.start("run", "python", "-c", "import os; print(os.getpid(), flush=True); input()")
    assert int(process.stdout.readline()) == process.pid
    process.terminate()
    assert process.wait() == -signal.SIGTERM
    assert tfrig("run", "sh", "-c", "yes | head -n 1").stderr == ""


def test_the_venv_is_writable_and_ignores_itself(tfrig):
    venv = tfrig.directory / ".venv"
    (venv / "lib/python3/site-packages/mine.py").touch()
    code = "import mine, sys, tomli_w; print(sys.prefix)"
    assert subprocess.check_output([venv / "bin/python", "-c", code], env={}, text=True) == f"{venv}\n"
    subprocess.run(["git", "init", "-q"], cwd=tfrig.directory, check=True)
    listed = subprocess.check_output(["git", "status", "--short"], cwd=tfrig.directory, text=True)
    assert listed == "?? locks/\n?? tfrig.yml\n"


def test_the_playbooks_read_the_same_project(tfrig):
    assert tfrig.env("status")["live"]["tensorflow"] == "2.15.1"
    inventory = tfrig.root.parent / "hosts.json"
    inventory.write_text(json.dumps({"all": {"hosts": {"here": HERE}}}))
    report = tfrig.report("install", "--frozen", "-i", inventory, "--root", tfrig.root)
    assert (report["host"], report["envs"]["thesis"]["generation"]) == ("here", 1)


def test_an_interrupted_add_changes_nothing(tfrig):
    before = tfrig.files()
    live = tfrig.env("status")["live"]
    process = tfrig.start("add", "tabulate", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    next(line for line in process.stderr if line.startswith("Verifying"))
    process.send_signal(signal.SIGINT)
    assert (process.communicate(), process.returncode) == (("", "tfrig: interrupted.\n"), -signal.SIGINT)
    assert (tfrig.files(), tfrig.env("status")["live"]) == (before, live)


@long
def test_a_failed_add_changes_nothing(tfrig, tmp_path):
    commit(tmp_path / "broken", project("sitecustomize", "__import__('os').abort()"))
    before = tfrig.files()
    live = tfrig.env("status")["live"]
    for line in ("numpy>=2", f"git+{(tmp_path / 'broken').as_uri()}"):
        assert "tfrig_" not in tfrig("add", "six", line, status=1).stderr
    assert (tfrig.files(), tfrig.env("status")["live"]) == (before, live)


@long
@pytest.mark.parametrize(("name", "bound", "kept"), [("absl-py", "<2", ["import-tomli-w"]), ("numpy", "<1.26", [])])
def test_to_move_a_package_runs_every_check_that_uses_it(own, name, bound, kept):
    """NumPy declares plugins, which could reach any check."""
    carried = [check["name"] for check in own.env("add", name + bound)["checks"] if "carried_from" in check]
    own("remove", name)
    assert carried == kept


@long
def test_a_terminal_gets_a_bar(own):
    ours, terminal = pty.openpty()
    process = own.start("add", "pandas", stderr=terminal, variables={"TERM": "xterm"})
    shown = b""
    os.close(terminal)
    with contextlib.suppress(OSError):  # That is how a terminal ends.
        while True:
            shown += os.read(ours, 10_000)
    assert "+ pandas " in process.communicate()[0] and "━".encode() in shown and shown.count(b"verifying") > 3
    own("rollback")
    assert own.python("import importlib.util as u; print(u.find_spec('pandas'))") == "None"
    own("add", "pandas")
    assert own.python(f"import pandas\n{TRAIN}") == "trained 2.15.1"


@long
def test_jupyter_and_scripts_see_what_pip_has_put_into_the_venv(own, tmp_path):
    source = own.directory / "source"
    venv = own.directory / ".venv"
    source.mkdir()
    (source / "pyproject.toml").write_text('[project]\nname = "paper"\nversion = "1"\ndependencies = ["tensorflow"]')
    (source / "paper.py").touch()
    assert "Successfully installed paper-1\n" in own("run", "pip", "install", "-e", "source").stdout
    (venv / "lib/python3/site-packages/mine.py").touch()
    own("add", "pytest", "--with", "jupyter")
    (tmp_path / "test_it.py").write_text("def test_it(): import mine, paper")
    subprocess.run([venv / "bin/pytest", "-q", "test_it.py"], cwd=tmp_path, env={}, check=True)
    (venv / "bin/ipython").unlink()
    assert own("run", "ipython", "-c", "import paper; print('seen')").stdout.strip().endswith("seen")
    python = own.root / "envs/thesis/bin/python"
    variables = {"JUPYTER_DATA_DIR": own.root.parent / "jupyter"}
    assert subprocess.check_output([python, "-c", IN_A_KERNEL], env=variables, cwd=tmp_path, text=True) == "ok\n"
    lab = re.search(r"Application directory: +(.*)", own("run", "jupyter", "lab", "path").stdout)[1]
    assert Path(lab, "static/index.html").exists()
    assert "python3" in own("run", "jupyter", "kernelspec", "list").stdout


@long
def test_a_second_checkout_gets_its_own_environment(own, tmp_path):
    other = own.at(shutil.copytree(own.directory, tmp_path / "copy", symlinks=True))
    before = own.env("status")
    assert other.env("remove", "tomli-w")["path"] != before["path"]
    assert own.env("status") == before and own.python("import tomli_w") == ""
    assert other.python("import importlib.util as u; print(u.find_spec('tomli_w'))") == "None"
    other("uninstall")
    assert list(own.report("list")["envs"]) == ["thesis"]


@long
def test_the_other_commands(own, tmp_path):
    (own.directory / ".venv/lib/python3/site-packages/mine.py").touch()
    own("add", "iniconfig")
    assert {check["status"] for check in own.env("verify")["checks"]} - {"skipped"} == {"passed"}
    assert own.env("doctor")["examined"]["python"] == f"{own.directory}/.venv/bin/python"
    for words in (["--dry-run"], []):
        assert own.report("gc", "--keep=0", *words)["cleaned"]["generations"] == ["generation 1 of thesis"]
    assert [each["generation"] for each in own.env("list")["generations"]] == [2]
    own("bundle", "-o", tmp_path / "all.tar")
    own("uninstall", "--all")
    assert not own.root.exists()
    unreachable = {"HTTPS_PROXY": "http://127.0.0.1:9", "TFRIG_CACHE_DIR": tmp_path / "cache"}
    own("install", "--frozen", "--set", f"bundle={tmp_path / 'all.tar'}", variables=unreachable)
    assert own.python("import mine") == ""


def test_locks_for_other_machines_are_kept_in_step(new, x86_64):
    (new.directory / "requirements.txt").write_text("tensorflow==2.16.2\n")
    assert "requirements.txt" in new("lock").stderr
    new("lock", "--gpu", "a100")
    assert "gpu" not in (new.directory / "tfrig.yml").read_text()
    (new.directory / "requirements.txt").write_text("tensorflow==2.16.2\ntabulate\n")
    before = new.files()
    stale = new.problem("lock", "--frozen")
    assert stale["code"] == "lock-stale" and "tabulate" in stale["message"] and new.files() == before
    assert "Locked for x86_64-avx2-sm80 too" in new("lock").stderr
    assert ["tabulate" in each for each in packages(new.directory).values()] == [True, True]
    other_lock = next(new.directory.glob("locks/*sm80*"))
    other_lock.write_bytes(before[other_lock])
    stale = new.problem("lock", "--frozen")
    assert stale["code"] == "lock-stale" and "sm80" in stale["message"]


@long
def test_a_failed_playbook_leaves_the_project_as_it_was(new, tmp_path):
    new = new.at(tmp_path / "{{ thesis }} $HOME")
    new("lock", "--as-of", "2024-06-30")
    (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": {"here": HERE}}}))
    before = new.files()
    assert (
        "no-such-package-at-all" in new("add", "no-such-package-at-all", "-i", tmp_path / "hosts.json", status=1).stdout
    )
    assert new.files() == before
    settings = {"project": new.directory.rename(tmp_path / "thesis"), "root": new.root, "hardware": {"gpus": []}}
    env = run_playbook(tmp_path, "status.yml", **settings).succeeded().report["envs"]["thesis-HOME"]
    assert (env["live"]["tensorflow"], env["wanted"]["tensorflow"], env["wanted"]["locked"]) == (None, "2.16.2", True)


@long
def test_the_users_script_is_timed_on_both_wheels(new, x86_64):
    """Intel's wheel says which models lose. The script sleeps where an environment's own setting has reached it."""
    assert "Slower than the official wheel: models of dense or LSTM" in new("install", "2.1.1").stderr
    new("add", "tomli")
    (new.directory / ".venv/lib/python3/site-packages/mine.py").touch()
    script = "import os, sys, time, mine, tomli; assert sys.argv[1:] == ['--size', 'a $b'], 'no size'; open('data')\n"
    (new.directory / "my job.py").write_text(script + "time.sleep('KMP_BLOCKTIME' in os.environ)")
    (new.directory / "data").touch()
    missing = new.problem("benchmark", "other.py")
    assert missing["code"] == "bad-value" and "other.py" in missing["message"]
    failed = new.problem("benchmark", "my job.py")
    assert failed["code"] == "benchmark-failed" and "AssertionError: no size" in failed["message"]
    result = new("benchmark", "my job.py", "--rounds=2", "--size", "a $b", "--json", variables={"KMP_BLOCKTIME": "1"})
    assert json.loads(result.stdout)["envs"]["thesis"]["benchmark"]["keep"] == "official"
    assert "Set wheel: official in tfrig.yml." in result.stderr
    variables = {"benchmark_script": new.directory / "my job.py", "benchmark_args": "--size 'a $b'"}
    places = {"project": new.directory, "root": new.root, "cache_dir": new.cache, "benchmark_rounds": 2}
    played = run_playbook(new.directory, "benchmark.yml", **variables, **places, hardware={"gpus": []}).succeeded()
    assert "Set tfrig_wheel: official." in played.output
