"""What a user does to a project from day to day. Nothing wrong goes live, and nothing of theirs is lost.

Each test has a project of its own in one ROOT. The release is the one that verifies in the least time on two Pythons.
"""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support.command import Command
from tests.support.indexes import wheel_in
from tests.support.playbooks import run_playbook

long = pytest.mark.long
SETTINGS = '# For the paper.\nname: paper\ntensorflow: "1.13"  # as reviewed\nwheel: official\n'
PYPROJECT = '[project]\nname = "paper"\nversion = "1"\ndependencies = {}\n[project.scripts]\nanswer = "paper:main"\n'
BACKENDS = {
    "setuptools": "",  # It finds the package by itself, beside locks/.
    "hatchling": '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n',
}


@pytest.fixture(scope="module")
def root(tmp_path_factory, x86_64):
    return tmp_path_factory.mktemp("daily") / "my root"


@pytest.fixture
def tfrig(tmp_path, root, cache_dir):
    command = Command(tmp_path, root, cache_dir).at(tmp_path / "my paper")
    (command.directory / "tfrig.yml").write_text(SETTINGS)
    return command


def write_code(directory, answer, needs=(), backend="setuptools"):
    (directory / "paper").mkdir(exist_ok=True)
    (directory / "paper/__init__.py").write_text(f"def main():\n    print({answer})\n")
    (directory / "pyproject.toml").write_text(PYPROJECT.format(json.dumps(list(needs))) + BACKENDS[backend])


def answer(tfrig):
    """From another directory, where only what is installed can be imported."""
    return tfrig.at(tfrig.directory / ".elsewhere")("run", "answer").stdout.strip()


def version_of(tfrig, module):
    return tfrig.python(f"import {module}; print({module}.__version__)")


def assert_problem(problem, code, *names):
    """`names` are what the problem must mention: the user's own packages and files, and other programs' words."""
    assert problem["code"] == code and all(name in problem["message"] for name in names), problem


def warning_of(env, code):
    (warning,) = [warning for warning in env["warnings"] if warning["code"] == code]
    return warning["message"]


def checks_of(env):
    return {check["name"]: check["status"] for check in env["checks"]}


def while_verifying(tfrig, words, change):
    process = tfrig.start(*words, "--json")
    next(line for line in process.stderr if line.startswith("Verifying"))
    change()
    output = process.communicate()[0]
    return process.returncode, json.loads(output)


def playbook(tfrig, name, **settings):
    places = {"project": tfrig.directory, "root": tfrig.root, "cache_dir": tfrig.cache, "hardware": {"gpus": []}}
    return run_playbook(tfrig.directory.parent, name, **places, **settings)


@pytest.mark.parametrize(
    ("backend", "python"),
    [
        ("setuptools", "3.7"),
        pytest.param("setuptools", "3.6", marks=long),
        pytest.param("hatchling", "3.7", marks=long),
    ],
)
def test_an_editable_project_runs_its_current_code(backend, python, tfrig):
    write_code(tfrig.directory, 1, backend=backend)
    assert checks_of(tfrig.env("add", "-e", ".", "--python", python))["import-paper"] == "passed"
    committed = tfrig.files()
    write_code(tfrig.directory, 22, backend=backend)
    assert answer(tfrig) == "22" and "as wanted" in tfrig("status").stdout and tfrig.files() == committed
    write_code(tfrig.directory, 333, ["toml"], backend)
    assert_problem(tfrig.problem("install", "--frozen"), "lock-stale", "(toml)")
    assert tfrig.python("import toml") == "" and answer(tfrig) == "333"
    assert {path.name for path in tfrig.directory.glob("[!.]*")} == {"locks", "paper", "pyproject.toml", "tfrig.yml"}


@long
def test_a_second_checkout_a_bundle_and_an_export_get_the_source_as_it_is(tfrig, tmp_path):
    write_code(tfrig.directory, 1)
    (tfrig.directory / "tfrig.yml").write_text(f'{SETTINGS}packages: ["-e ."]\n')
    tfrig("install")
    other = tfrig.at(shutil.copytree(tfrig.directory, tmp_path / "second", ignore=shutil.ignore_patterns(".venv")))
    write_code(other.directory, 22)
    other("install", "--frozen", variables={"TFRIG_CACHE_DIR": tmp_path / "cold"})
    assert (answer(tfrig), answer(other)) == ("1", "22")

    write_code(other.directory, 333)
    other("export", "pylock")
    assert b"333" in zipfile.ZipFile(next(other.directory.glob("wheels/paper-*"))).read("paper/__init__.py")
    other("bundle", "-o", tmp_path / "all.tar")
    offline = Command(tmp_path, tmp_path / "offline root", tmp_path / "offline cache").at(other.directory)
    shutil.rmtree(other.directory / ".venv")
    offline("install", "--frozen", "--set", f"bundle={tmp_path / 'all.tar'}", "--set", "proxy=http://127.0.0.1:9")
    write_code(other.directory, 4444)
    assert answer(offline) == "4444"


@long
def test_a_host_gets_a_copy_of_the_source_as_it_is(tfrig, tmp_path):
    places = {
        "root": tmp_path / "host",
        "cache_dir": tfrig.cache,
        "lock_dir": tmp_path / "locks",
        "hardware": {"gpus": []},
    }
    settings = {"tensorflow": "1.13", "wheel": "official", "packages": [f"-e {tfrig.directory}"], **places}
    for number, frozen in ((1, False), (22, True)):
        write_code(tfrig.directory, number)
        link = run_playbook(tmp_path, "gpu_box.yml", frozen=frozen, **settings).succeeded().env["path"]
        write_code(tfrig.directory, 0)
        assert subprocess.check_output([f"{link}/bin/answer"], text=True) == f"{number}\n"


@long
def test_run_notices_a_changed_directory_and_a_rebuilt_wheel(tfrig):
    write_code(tfrig.directory, 1)
    own = wheel_in(tfrig.directory / "dist", "acme", "1", "__version__ = 'first'")
    tfrig("add", ".", own)
    write_code(tfrig.directory, 22)
    assert "have changed since they were installed: paper" in tfrig("status").stdout and answer(tfrig) == "22"
    wheel_in(own.parent, "acme", "1", "__version__ = 'rebuilt'")
    assert version_of(tfrig, "acme") == "rebuilt"


def test_a_package_that_does_not_import_is_not_verified(tfrig, tmp_path):
    """It reads a file of the host's, as a package loads a library."""
    library = tmp_path / "library"
    own = wheel_in(tfrig.directory, "acme", "1", f"open({str(library)!r})")
    problem = tfrig.problem("add", own)
    assert_problem(problem, "verification-failed", "FileNotFoundError")
    assert 'skip_checks: ["import-acme"] in tfrig.yml' in problem["fix"]
    assert tfrig.files() == {tfrig.directory / "tfrig.yml": SETTINGS.encode()}

    library.touch()
    tfrig("add", own)
    library.unlink()
    broken = wheel_in(tfrig.directory, "acme-too", "1", "import acme")
    assert checks_of(tfrig.env("add", broken, status=1))["import-acme-too"] == "failed"


@long
def test_what_fails_already_blocks_no_other_change_and_a_waiver_stands_in_the_project(tfrig):
    write_code(tfrig.directory, 1)
    tfrig("add", "-e", ".")
    write_code(tfrig.directory, "'unfinished")
    for result in (tfrig("add", "toml"), tfrig("install")):
        assert "these still do not import: paper" in result.stdout and "verified" not in result.stdout
    assert tfrig.env("status")["live"]["passed"] is False
    assert_problem(tfrig.problem("verify"), "verification-failed", "SyntaxError")
    with (tfrig.directory / "tfrig.yml").open("a") as stream:
        stream.write("skip_checks: [import-paper]\n")
    assert "import-paper" in warning_of(tfrig.env("install"), "checks-waived")


@long
def test_naming_a_broken_package_that_is_there_already_fails(tfrig):
    wheel_in(tfrig.directory / "wheels", "acme", "1", needs=["acme-broken"])
    wheel_in(tfrig.directory / "wheels", "acme-broken", "1", "1 / 0")
    (tfrig.directory / "requirements.txt").write_text("-f wheels\nacme")
    tfrig("install", "-r", "requirements.txt")
    assert_problem(tfrig.problem("add", "acme-broken"), "verification-failed", "ZeroDivisionError")


@long
def test_real_packages_that_share_a_module_or_need_another_first(tfrig):
    env = tfrig.env("add", "opencv-python-headless==4.5.5.64", "opencv-python==4.5.4.60")
    assert "opencv-python-headless" in warning_of(env, "package-left-out") and version_of(tfrig, "cv2") == "4.5.5"
    assert_problem(tfrig.problem("add", "pyjwt", "jwt"), "packages-overlap", "jwt")
    assert_problem(tfrig.problem("add", "tf-nightly"), "packages-overlap", "tf-nightly")


@long
@pytest.mark.parametrize("python", ["3.7", "3.6"])
def test_pip_installs_what_it_is_asked_and_the_lock_wins_again_at_an_install(python, tfrig):
    tfrig("install", "--python", python)
    locked = version_of(tfrig, "numpy")
    assert "==1.15.4" in tfrig("run", "pip", "install", "numpy==1.15.4", status=1).stderr, "TensorFlow needs 1.16"
    tfrig("run", "pip", "install", "numpy==1.16.1")
    assert version_of(tfrig, "numpy") == "1.16.1"
    status = tfrig("status").stdout
    assert "its own numpy 1.16.1" in status and "as wanted" not in status
    assert_problem(tfrig.problem("verify"), "lock-shadowed", "numpy 1.16.1")
    assert "numpy 1.16.1" in warning_of(tfrig.env("add", f"numpy=={locked}"), "venv-set-aside")
    assert version_of(tfrig, "numpy") == locked
    assert (tfrig.directory / ".venv/set-aside/shadowing/numpy-1.16.1/lib/python3/site-packages/numpy").is_dir()


@long
def test_compiled_packages_of_the_venv_wait_for_their_python(tfrig):
    tfrig("run", "pip", "install", "ujson==4.3.0", "toml")
    assert "ujson 4.3.0" in warning_of(tfrig.env("install", "--python", "3.6"), "venv-set-aside")
    assert "ujson" not in tfrig("run", "pip", "list").stdout and tfrig.python("import toml") == ""
    assert "fit its Python again: ujson 4.3.0" in tfrig("rollback").stderr and version_of(tfrig, "ujson") == "4.3.0"


@pytest.mark.parametrize(("line", "status"), [("# A thought.\n", 0), pytest.param("with: [jupyter]\n", 1, marks=long)])
def test_lines_that_are_saved_during_an_add_stay(line, status, tfrig):
    path = tfrig.directory / "tfrig.yml"
    ended, report = while_verifying(tfrig, ["add", "toml"], lambda: path.write_text(SETTINGS + line))
    assert ended == status, report
    assert path.read_text() == SETTINGS + ("" if status else "packages: [toml]\n") + line


@long
def test_a_dependency_file_that_is_saved_during_an_install_is_installed_next(tfrig):
    path = tfrig.directory / "requirements.txt"
    path.write_text("toml\n")
    ended, report = while_verifying(tfrig, ["install", "-r", path], lambda: path.write_text("toml\niniconfig\n"))
    assert ended == 0 and "requirements.txt" in warning_of(report["envs"]["paper"], "changed-meanwhile")
    assert tfrig.python("import iniconfig") == ""


@long
def test_add_keeps_the_packages_of_the_projects_file(tfrig):
    (tfrig.directory / "requirements.txt").write_text("toml\n")
    (tfrig.directory / "dev.txt").write_text("iniconfig\n")
    tfrig("install", "-r", "requirements.txt")
    tfrig("add", "tabulate", "-r", "dev.txt")
    assert tfrig.python("import toml, iniconfig, tabulate") == ""


@long
def test_a_rollback_takes_the_projects_files_back_and_lasts(tfrig):
    path = tfrig.directory / "tfrig.yml"
    tfrig("add", "toml==0.10.0")
    good = tfrig.files()
    tfrig("add", "toml==0.10.2", "iniconfig")
    path.write_text(path.read_text() + "# Mine.\n")
    assert "- packages: [toml==0.10.2, iniconfig]\n  + packages: [toml==0.10.0]" in tfrig("rollback").stderr
    assert tfrig.files() == good | {path: good[path] + b"# Mine.\n"}
    assert version_of(tfrig, "toml") == "0.10.0" and "installed already" in tfrig("install", "--frozen").stdout


@long
def test_a_rollback_never_edits_a_dependency_file_and_lasts_until_a_requirement_changes(tfrig):
    path = tfrig.directory / "requirements.txt"
    path.write_text("toml==0.10.0\n")
    tfrig("install", "-r", path)
    path.write_text("toml==0.10.2\n")
    assert version_of(tfrig, "toml") == "0.10.2"
    assert "requirements.txt" in warning_of(tfrig.env("rollback", "--restore-lock"), "rollback-not-lasting")
    assert path.read_text() == "toml==0.10.2\n"
    for file in (path, tfrig.directory / "tfrig.yml"):
        file.write_text(file.read_text() + "# A comment.\n")
        assert version_of(tfrig, "toml") == "0.10.0"
    path.write_text("toml==0.10.1\n")
    assert version_of(tfrig, "toml") == "0.10.1"


@long
def test_a_playbook_in_which_no_host_passes_leaves_the_lock(tfrig):
    tfrig("install")
    before = tfrig.files()
    broken = wheel_in(tfrig.directory, "acme", "1", "1 / 0")
    assert playbook(tfrig, "gpu_box.yml", packages=[str(broken)]).problem()["code"] == "verification-failed"
    assert tfrig.files() == before and tfrig.python("print('runs')") == "runs"


@long
def test_a_restored_lock_replaces_the_bad_one_for_all_hosts(tfrig, tmp_path):
    here = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    hosts = {name: {**here, "tfrig_root": str(tmp_path / name)} for name in ("one", "two")}
    places = {"cache_dir": tfrig.cache, "lock_dir": tmp_path / "locks", "hardware": {"gpus": []}}

    def run(name, packages, **more):
        group = {"hosts": hosts, "vars": {"tfrig_tensorflow": "1.4", "tfrig_packages": packages}}
        (tmp_path / "hosts.json").write_text(json.dumps({"all": group}))
        run_playbook(tmp_path, name, inventory=tmp_path / "hosts.json", **places, **more).succeeded()
        return {path.name: path.read_text() for path in tmp_path.glob("locks/*.lock.txt")}

    good = run("gpu_box.yml", [])
    assert run("gpu_box.yml", ["toml"]) != good
    assert run("rollback.yml", ["toml"], restore_lock=True) == good


@long
def test_a_failed_command_takes_back_only_its_own_files(tfrig, tmp_path):
    here = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": {"here": here}}}))
    tfrig("lock")
    before = tfrig.files()
    others = tfrig.directory / "locks/other.x86_64-avx2-sm80.lock.txt"
    process = tfrig.start(
        "add", wheel_in(tfrig.directory, "sitecustomize", "1", "import os; os.abort()"), "-i", tmp_path / "hosts.json"
    )
    next(line for line in process.stderr if "verifying" in line)
    others.write_text("another controller's")
    process.communicate()
    assert process.returncode == 1 and tfrig.files() == before | {others: b"another controller's"}


@long
def test_gc_leaves_other_projects_alone_unless_it_is_asked(tfrig, tmp_path):
    other = tfrig.at(tmp_path / "other")
    (other.directory / "tfrig.yml").write_text(SETTINGS.replace("name: paper", "name: other"))

    def generations():
        return len(other.env("list", "--env", "other")["generations"])

    other("install")
    other("add", "toml")
    tfrig("gc", "--keep", "0")
    playbook(tfrig, "gc.yml", keep=0).succeeded()
    assert generations() == 2
    tfrig("gc", "--keep", "0", "--all")
    assert generations() == 1
