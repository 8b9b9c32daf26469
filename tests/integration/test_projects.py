"""A project's packages are resolved together with TensorFlow and Python, against the real registries."""

import json
import re
import subprocess
from dataclasses import replace
from functools import partial

import pytest
from uv import find_uv_bin

from plugins.module_utils.common.text import Set, Setting, parts_of
from plugins.plugin_utils.explain.companions import known_faults
from plugins.plugin_utils.lockfile.text import lock_text
from tests.support import locking
from tests.support.mirror import Handler, Mirror
from tests.support.playbooks import run_playbook
from tests.support.small_stack import wheel

long = pytest.mark.long


class OnlyItsOwn(Handler):
    def answer(self, path):
        super().answer(path) if "private" in path else self.send_error(404)

    def do_HEAD(self):
        self.send_response(200)
        self.end_headers()


@pytest.fixture
def lock(tmp_path, cache_dir):
    return partial(locking.lock, tmp_path, cache_dir)


def overrides_in(problem):
    return [part.value for part in parts_of(problem.fix) if isinstance(part, Set) and part.key == "overrides"]


def test_python_steps_back_to_one_for_which_a_pin_has_wheels(lock):
    result = lock("tensorflow-cpu==2.16.1\nnumpy==1.24.3")
    assert result.stack == ("2.16.1", "3.11") and "numpy" in result.warnings["python-held-back"]


@long
def test_latest_steps_back_and_says_what_holds_it(lock):
    result = lock(packages=["ml-dtypes<0.5"])
    assert result.stack[0].startswith("2.18.")
    assert "ml-dtypes" in result.warnings["latest-held-back"]


@long
def test_latest_steps_back_rather_than_take_a_release_of_years_ago(lock):
    result = lock(packages=["tf-models-official"])
    assert result.packages["tf-models-official"].split(".")[:2] == result.stack[0].split(".")[:2]
    assert lock(packages=["tf-models-official"], tensorflow="2.22").problem.code == "companion-unusable"


@long
@pytest.mark.parametrize("line", ["tensorflow-decision-forests", "tensorflow-decision-forests==1.11.0"])
def test_an_older_patch_is_taken_where_a_package_asks_for_that_very_one(line, lock):
    result = lock(packages=[line], tensorflow="2.18")
    assert (result.stack[0], result.packages["tensorflow-decision-forests"]) == ("2.18.0", "1.11.0")


@long
def test_a_conflict_is_told_on_the_python_for_which_the_pins_were_written(lock):
    problem = lock("tensorflow~=2.4\nnumpy~=1.23.2\npandas~=1.4\nscipy~=1.9.0\ndp-accounting==0.1.2").problem
    assert "Python 3.12" not in str(problem.message) and len(overrides_in(problem)[0]) <= 2


def test_a_bound_whose_reason_is_a_warning_yields(lock):
    result = lock("tensorflow==1.14.0\nnumpy==1.18.2")
    assert result.packages["numpy"] == "1.18.2" and "numpy<1.17" in result.warnings["bound-yielded"]
    assert "numpy<1.17" not in result.lock.runtime.bounds


@long
def test_a_conflict_names_the_line_and_each_fix_locks(lock):
    problem = lock("tensorflow==2.15.1\nsix\nnumpy==2.0.2").problem
    assert "numpy==2.0.2 (requirements.txt line 3)" in str(problem.message)
    assert Setting("packages") not in parts_of(problem.fix)
    numpy, release = overrides_in(problem)
    assert lock("tensorflow==2.15.1\nsix\nnumpy==2.0.2", overrides=numpy).stack[0] == "2.15.1"
    assert lock("tensorflow==2.15.1\nsix\nnumpy==2.0.2", overrides=release).packages["numpy"] == "2.0.2"


@long
def test_as_of_a_date(lock):
    result = lock("tensorflow<2\nkeras\npandas", as_of="2019-12-31")
    assert (result.stack, result.packages["keras"], result.packages["pandas"]) == (("1.15.0", "3.7"), "2.3.1", "0.25.3")
    assert lock("tensorflow<2\nkeras\npandas", as_of="2020-02-29").packages["pandas"] == "1.0.1"


@long
def test_an_environment_yml_takes_python_packages_from_pypi_and_programs_from_conda(lock):
    text = "dependencies: [python=3.7, tensorflow-gpu==1.15, cudatoolkit=10.0, imageio, imagemagick, absent-from-conda]"
    result = lock(text, "environment.yml")
    assert result.stack == ("1.15.0", "3.7") and "imageio" in result.packages
    assert "imagemagick" in result.lock.runtime.programs
    assert re.search("cudatoolkit.*absent-from-conda", result.warnings["requirements-note"])


@pytest.mark.parametrize("name", ["uv.lock", pytest.param("pylock.toml", marks=long)])
def test_the_locks_that_uv_writes(name, lock, tmp_path):
    needs = '["tensorflow-cpu==2.18.0", "tqdm==4.66.1"]'
    table = f'[project]\nname = "p"\nversion = "1"\nrequires-python = "==3.11.*"\ndependencies = {needs}'
    (tmp_path / "pyproject.toml").write_text(table)
    command = [find_uv_bin(), "export", "--quiet", "--system-certs", "--no-emit-project", "--output-file=pylock.toml"]
    subprocess.run([*command, "--exclude-newer=2025-01-01"], cwd=tmp_path, check=True)
    result = lock(requirements=tmp_path / name)
    assert (result.stack, result.packages["keras"]) == (("2.18.0", "3.11"), "3.7.0")
    assert {file.source for file in result.lock.files} == {"pypi", "conda"}


def test_hashes_are_checked_and_constraints_hold(lock, tmp_path):
    (tmp_path / "bounds.txt").write_text("h5py<3.13\nabsent-and-not-needed==1")
    problem = lock(f"-c bounds.txt\nsix==1.16.0 --hash=sha256:{'0' * 64}").problem
    digest = re.search(r"sha256 (\w+)", str(problem.message))[1]
    assert problem.code == "hash-mismatch"
    assert lock(f"-c bounds.txt\nsix==1.16.0 --hash=sha256:{digest}").packages["h5py"].startswith("3.12")


@long
def test_a_new_class_starts_from_its_siblings_pins_and_a_stale_lock_says_what_differs(lock):
    lock(packages=["pandas==2.1.4"], tensorflow="2.16")
    assert lock(packages=["pandas"], tensorflow="2.16").packages["pandas"] == "2.1.4"
    gpu = {"gpus": [{"arch": "8.6"}], "nvidia_driver": "580.95"}
    assert lock(packages=["pandas"], tensorflow="2.16", hardware=gpu).packages["pandas"] == "2.1.4"
    stale = lock(packages=["six"], tensorflow="2.18", frozen=True).problem
    assert stale.code == "lock-stale" and Setting("tensorflow") in parts_of(stale.message)
    assert all(value in str(stale.message) for value in ("six", "pandas", "2.16", "2.18"))


@long
def test_a_class_that_moves_as_a_whole_keeps_its_file_and_a_lock_that_nobody_wants_is_named(tmp_path):
    def run(*options, **releases):
        hosts = {
            name: {"tfrig_tensorflow": release, "tfrig_hardware": {"cpu_flags": flags[name]}}
            for name, release in releases.items()
        }
        (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": hosts}}))
        places = {"lock_dir": tmp_path / "locks", "cache_dir": tmp_path / "cache", "probe": False}
        return run_playbook(tmp_path, "lock.yml", *options, inventory=tmp_path / "hosts.json", **places).succeeded()

    def unused(outcome):
        warnings = [each for report in outcome.reports.values() for each in report["envs"]["default"]["warnings"]]
        return [warning["message"] for warning in warnings if warning["code"] == "lock-unused"]

    flags = {"old": ["avx"], "new": ["avx", "avx2"], "other": ["avx", "avx2"]}
    run(old="2.16", new="2.16")
    assert unused(run("--limit=new", old="2.16", new="2.18")) == []
    assert len(list(tmp_path.glob("locks/*.lock.txt"))) == 2
    run(old="2.16", new="2.18", other="2.19")
    assert "default.x86_64-avx2-nogpu.2.lock" in unused(run(old="2.16", new="2.18"))[0]


@long
def test_own_indexes_wheels_and_project_reach_a_host_from_another_controller(playbook, tmp_path, monkeypatch, x86_64):
    (tmp_path / "wheels").mkdir()
    for name in ("wheels/linked", "loose"):
        module = name.rpartition("/")[2]
        content = wheel(f"tfrig_{module}", 1, {f"tfrig_{module}.py": ""})
        (tmp_path / name).with_name(f"tfrig_{module}-1-py3-none-any.whl").write_bytes(content)
    (tmp_path / "paper").mkdir()
    (tmp_path / "paper/paper.py").write_text("import tomli_w")
    (tmp_path / "paper/pyproject.toml").write_text(
        '[project]\nname = "paper"\nversion = "1"\ndependencies = ["tomli-w"]'
    )
    monkeypatch.setenv("TOKEN", "hunter2")
    with Mirror(handler=OnlyItsOwn) as mirror:
        mirror.login, mirror.hashes = "me:hunter2", False
        mirror.files["tfrig_private-1-py3-none-any.whl"] = wheel("tfrig_private", 1, {"tfrig_private.py": ""})
        lines = [f"--extra-index-url {mirror.url.replace('://', '://me:${TOKEN}@')}/simple", "-f wheels", "-e ./paper"]
        lines += ["tfrig-private", "tfrig-linked", "tfrig_loose-1-py3-none-any.whl", "tensorflow==1.15.5"]
        first = locking.lock(
            tmp_path, tmp_path / "first cache", "\n".join(lines), hardware={"gpus": []}, wheel="official"
        )
        assert first.problem is None, first.problem
        assert "hunter2" not in lock_text(first.lock) and str(tmp_path) not in lock_text(first.lock)
        outcome = playbook(
            "gpu_box.yml", "-vvv", requirements="requirements.txt", frozen=True, wheel="official"
        ).succeeded()
    passed = {check["name"] for check in outcome.env["checks"] if check["status"] == "passed"}
    assert {"import-paper", "import-tfrig-private", "import-tfrig-linked", "import-tfrig-loose"} <= passed
    assert "hunter2" not in outcome.output


def test_a_companion_is_held_unless_it_is_pinned_and_a_lock_from_before_the_table_warns(lock, catalog):
    held = lock(packages=["tensorflow-probability"], tensorflow="2.15")
    assert held.packages["tensorflow-probability"] == "0.23.0" and held.packages["setuptools"].startswith("81.")
    assert not held.warnings
    pinned = lock(packages=["tensorflow-probability==0.25.0"], tensorflow="2.15")
    assert pinned.packages["tensorflow-probability"] == "0.25.0" and pinned.warnings.keys() == {"companion-pinned"}
    (warning,) = known_faults(replace(pinned.lock, warnings=()), catalog)
    assert "tensorflow-probability<=0.23.0" in str(warning.message)
    assert Set("update", ["tensorflow-probability"]) in parts_of(warning.fix)


def test_a_lock_whose_version_was_edited_is_refused(lock, tmp_path):
    version = lock(tensorflow="2.16").packages["six"]
    (path,) = tmp_path.glob("locks/*.lock.txt")
    path.write_text(path.read_text().replace(f"version: {version}", "version: 1.12.0"))
    assert "six" in str(lock(tensorflow="2.16", frozen=True).problem.message)


@long
def test_companions_pass_their_checks_and_a_pin_that_fails_names_the_version_that_works(playbook, x86_64):
    names = ["tensorflow-hub", "tensorflow-addons", "tensorflow-datasets", "tensorflow-io", "tensorflow-probability"]
    checks = playbook("gpu_box.yml", tensorflow="2.15", packages=names).succeeded().env["checks"]
    assert {*names, "tensorboard"} <= {check["name"] for check in checks if check["status"] == "passed"}
    (problem,) = playbook("gpu_box.yml", tensorflow="2.15", packages=["tensorflow-io==0.37.1"]).env["problems"]
    assert problem["code"] == "verification-failed" and "tensorflow-io==0.36.0" in problem["fix"]


@long
def test_python_3_6_in_a_root_with_an_accent(playbook, tmp_path, x86_64):
    outcome = playbook("gpu_box.yml", tensorflow="1.12", wheel="official", root=tmp_path / "jos\u00e9").succeeded()
    subprocess.run([f"{outcome.env['path']}/bin/python", "-c", "import tensorflow"], env={}, check=True)


@long
def test_lines_that_conflict_with_each_other_are_blamed_and_not_tensorflow(lock):
    problem = lock("tensorflow~=2.4\nnumpy~=1.23.2\nscipy~=1.7.1").problem
    assert "with any TensorFlow" in str(problem.message) and "scipy~=1.7.1 (requirements.txt line 3)" in str(
        problem.message
    )
    assert lock("tensorflow~=2.4\nnumpy~=1.23.2\nscipy~=1.7.1", overrides=overrides_in(problem)[0]).problem is None


@long
def test_a_series_that_was_not_run_gets_companions_of_its_time_and_what_its_neighbours_need(lock):
    assert (
        lock(packages=["tensorflow-probability~=0.15"], tensorflow="2.11").packages["tensorflow-probability"]
        == "0.19.0"
    )
    found = lock(packages=["tensorflow-hub", "transformers"], tensorflow="2.17", update=True).packages
    assert "tf-keras" in found and found["transformers"].startswith("4.")


@long
def test_numpy_1_holds_latest_before_the_release_that_crashes_with_it(lock):
    result = lock(packages=["numpy<2"])
    assert result.stack[0].startswith("2.21.") and "latest-held-back" in result.warnings


@long
@pytest.mark.parametrize("series", ["2.20", "2.21", "2.22"])
def test_a_release_that_declares_no_limit_is_kept_from_the_numpy_that_breaks_its_import(lock, series):
    assert "np.issubdtype" in str(lock(packages=["numpy>=2.6"], tensorflow=series).problem.message)
    assert lock(packages=[], tensorflow=series).packages["numpy"].startswith("2.5.")


@long
def test_of_two_companions_that_exclude_each_other_one_is_older_and_is_named(lock):
    run = {"tensorboard-plugin-profile": "2.24.2", "tensorflow-model-optimization": "0.8.1"}
    result = lock(packages=[*run, "tensorflow-datasets"], tensorflow="2.22")
    (older,) = [name for name, version in run.items() if result.packages[name] != version]
    assert f"{older} is {result.packages[older]}, since" in result.warnings["package-outdated"]
    assert result.packages["tensorflow-datasets"] == "4.9.10"


@long
def test_jaxlib_is_no_newer_than_a_pinned_jax(lock):
    assert lock("tensorflow-cpu==2.16.1\njax==0.4.13\nchex==0.1.7\nnumpy==1.24.3").packages["jaxlib"] == "0.4.13"
