"""The collection as people install it, and on the oldest and the newest Ansible."""

import json
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import ansible_test
import pytest
from uv import find_uv_bin

from tests.support.playbooks import CHECKOUT, copy_checkout
from tools.conda_programs import program

#: The smallest release that has tf.keras.
SMALL = {"tfrig_tensorflow": "1.4", "tfrig_hardware": {"gpus": []}}
GET_PIP = """
import os, sys
wanted = [word for word in sys.argv[1:] if not word.startswith("--no-")]
os.execv({python!r}, [{python!r}, "-m", "pip", "--python", sys.executable, "install", *wanted])
"""


def run(*command, directory, **variables):
    outside = {name: value for name, value in os.environ.items() if not name.startswith("ANSIBLE_")}
    variables = {**outside, "ANSIBLE_COLLECTIONS_PATH": str(directory / "installed"), **variables}
    result = subprocess.run(
        command, cwd=directory, env=variables, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def as_repository(directory):
    for step in ("init -q -b main", "add -A", "-c user.name=tests -c user.email=tests@example.org commit -qm all"):
        run("git", *step.split(), directory=directory)
    return directory


def settings(directory, **more):
    places = {f"tfrig_{name}": str(directory / name) for name in ("root", "cache_dir", "report_dir")}
    return json.dumps({**SMALL, **places, **more})


def reported_env(directory, host="localhost"):
    return json.loads((directory / f"report_dir/{host}.json").read_text())["envs"]["default"]


def controller(directory, python, *packages):
    uv = (find_uv_bin(), "--quiet", "--system-certs", "--no-config")
    run(*uv, "venv", f"--python={program('python', python)}", "venv", directory=directory)
    run(*uv, "pip", "install", "--python=venv", *packages, directory=directory)
    return directory / "venv/bin"


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    directory = tmp_path_factory.mktemp("package")
    run("ansible-galaxy", "collection", "build", copy_checkout(directory / "checkout"), directory=directory)
    return next(directory.glob("*.tar.gz"))


def test_the_package_is_small_and_documents_every_role_and_plugin(package, tmp_path):
    with tarfile.open(package) as archive:
        tops = {name.partition("/")[0] for name in archive.getnames()}
    assert package.stat().st_size < 1_300_000
    files = {"MANIFEST.json", "FILES.json", "CHANGELOG.md", "COPYING", "README.md", "bindep.txt", "requirements.txt"}
    assert tops - files == {"catalog", "docs", "meta", "playbooks", "plugins", "roles"}
    run("ansible-galaxy", "collection", "install", "--offline", package, directory=tmp_path)
    documented = json.loads(run("ansible-doc", "--metadata-dump", "tfrig.stack", directory=tmp_path))["all"]
    for kind, pattern in {"role": "roles/*", "module": "plugins/modules/*.py", "filter": "plugins/filter/*.py"}.items():
        assert {f"tfrig.stack.{path.stem}" for path in CHECKOUT.glob(pattern)} == documented[kind].keys()
    assert {f"tfrig.stack.{path.stem}" for path in CHECKOUT.glob("plugins/action/*.py")} < documented["module"].keys()
    assert "tfrig.stack.fleet" in documented["callback"]
    shown = run("ansible-doc", "-t", "role", "tfrig.stack.gpu_box", directory=tmp_path)
    assert "tfrig_accelerator" in shown and "- tfrig.stack.gpu_box" in shown


@pytest.mark.long
@pytest.mark.parametrize("source", ["package", "git"])
def test_the_installed_collection_does_the_main_job(source, package, tmp_path, x86_64):
    origin = package if source == "package" else f"git+{as_repository(copy_checkout(tmp_path / 'tfrig')).as_uri()}"
    run("ansible-galaxy", "collection", "install", origin, directory=tmp_path)
    run("ansible-playbook", "tfrig.stack.gpu_box", "-e", settings(tmp_path), directory=tmp_path)
    assert reported_env(tmp_path)["status"] == "ok"
    assert "TensorFlow 1.4" in (tmp_path / "report_dir/fleet.html").read_text()


@pytest.mark.long
@pytest.mark.parametrize(
    ("python", "core", "hosts_python"), [("3.10", "ansible-core==2.16.*", "3.8"), ("3.14", "ansible-core", "3.14")]
)
def test_the_oldest_and_the_newest_ansible(python, core, hosts_python, tmp_path, x86_64):
    programs = controller(tmp_path, python, core)
    (tmp_path / "hosts").write_text(
        f"[all:vars]\nansible_connection=local\nansible_python_interpreter={program('python', hosts_python)}\n"
        "tfrig_canary=1\n[all]\nfirst\nsecond\n"
    )
    command = [programs / "ansible-playbook", CHECKOUT / "gpu_box.yml", "-i", "hosts", "-e", settings(tmp_path)]
    with pytest.raises(AssertionError, match=f"lacks .*\\s+Run: {programs}/python.* -m pip install -r"):
        run(*command, directory=tmp_path, PATH=os.defpath)
    run(
        find_uv_bin(),
        "pip",
        "install",
        "--system-certs",
        "--python=venv",
        "-r",
        CHECKOUT / "requirements.txt",
        directory=tmp_path,
    )
    output = run(*command, directory=tmp_path)
    for host in ("first", "second"):
        env = reported_env(tmp_path, host)
        assert (env["status"], env["tensorflow"], env["generation"]) == ("ok", "1.4.1", 1)
    assert (
        re.search(r"^second .* changed=0 ", output, re.MULTILINE) and str(tmp_path / "report_dir/fleet.html") in output
    )


@pytest.mark.long
@pytest.mark.parametrize(("python", "core"), [("3.10", "ansible-core==2.16.*"), ("3.14", "ansible-core")])
def test_the_roles_under_the_oldest_and_the_newest_ansible(python, core, tmp_path, x86_64):
    """The selection by tags, and the list of a play's roles, rest on parts of Ansible that differ between releases."""
    programs = controller(tmp_path, python, core, "pytest", "-r", CHECKOUT / "requirements.txt")
    run(
        programs / "pytest",
        "-q",
        f"--basetemp={tmp_path}/roles",
        CHECKOUT / "tests/integration/test_roles.py",
        directory=tmp_path,
    )


@pytest.mark.long
def test_ansible_pull_obeys_a_frozen_lock(tmp_path, x86_64):
    site = copy_checkout(tmp_path / "site")
    run("ansible-playbook", "playbooks/lock.yml", "-e", settings(tmp_path), directory=site)
    pull = ["ansible-pull", "-U", as_repository(site).as_uri(), "-d", tmp_path / "pulled", "-i", "inventory/hosts.yml"]
    output = run(*pull, "gpu_box.yml", "-e", settings(tmp_path, tfrig_frozen=True), directory=tmp_path)
    assert reported_env(tmp_path)["status"] == "ok" and "locking" not in output
    with pytest.raises(AssertionError):
        run(
            *pull,
            "gpu_box.yml",
            "-e",
            settings(tmp_path, tfrig_frozen=True, tfrig_packages=["six"]),
            directory=tmp_path,
        )
    assert reported_env(tmp_path)["problems"][0]["code"] == "lock-stale"


@pytest.mark.long
def test_sanity(package, tmp_path):
    """ansible-test takes pip from a site of its own, unless its cache has a script for that. Ours asks the index."""
    run("ansible-galaxy", "collection", "install", "--offline", package, directory=tmp_path)
    source = Path(ansible_test.__file__).with_name("_internal").joinpath("python_requirements.py").read_text()
    script = (
        tmp_path / ".ansible/test/cache" / "get_pip_{}_{}.py".format(*re.search(r"pip='(\d+)\.(\d+)'", source).groups())
    )
    script.parent.mkdir(parents=True)
    script.write_text(GET_PIP.format(python=sys.executable))
    command = ["ansible-test", "sanity", "--local", "--python", "{}.{}".format(*sys.version_info)]
    run(*command, directory=tmp_path / "installed/ansible_collections/tfrig/stack", HOME=str(tmp_path))


@pytest.mark.long
def test_the_workflow_and_the_execution_environment(package, tmp_path):
    run(program("actionlint", "1"), CHECKOUT / ".github/workflows/test.yml", directory=tmp_path)
    programs = controller(tmp_path, "3.10", "ansible-builder")
    run("ansible-galaxy", "collection", "install", "--offline", package, directory=tmp_path)
    found = run(programs / "ansible-builder", "introspect", "installed", directory=tmp_path)
    assert "py-rattler" in found and "gpgv" in found
    for path in (package, CHECKOUT / "execution-environment.yml"):
        Path(tmp_path, path.name).write_bytes(path.read_bytes())
    run(programs / "ansible-builder", "create", directory=tmp_path)
    assert (tmp_path / "context/_build/collections" / package.name).exists()
