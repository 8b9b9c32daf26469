"""From a repository, a model or an environment to work that runs, with the real registries."""

import shutil
import subprocess

import pytest
import yaml

from plugins.plugin_utils.lockfile.text import read_lock
from tests.support.command import Command
from tests.support.indexes import wheel_in
from tests.support.playbooks import CHECKOUT
from tests.support.releases import NEWEST
from tests.support.repositories import MODERN, SESSION, commit, write

long = pytest.mark.long
LAMBDA = """
import tensorflow as tf
model = tf.keras.Sequential([tf.keras.layers.Dense(2, input_shape=(2,)), tf.keras.layers.Lambda(lambda x: x * 2)])
model.save("net.h5")
model.save("saved")
"""
RESULT = """
import tensorflow as tf
tf.random.set_seed(1)
images = tf.random.normal((4, 32, 32, 16))
print(tf.nn.conv2d(images, tf.random.normal((3, 3, 16, 16)), 1, "SAME").numpy().tobytes().hex()[:4000])
"""


@pytest.fixture
def tfrig(tmp_path, cache_dir, x86_64):
    return Command(tmp_path, tmp_path / "root", cache_dir).at(tmp_path / "my project")


def settings_of(tfrig):
    return yaml.safe_load((tfrig.directory / "tfrig.yml").read_text())


def lock_of(tfrig):
    (path,) = tfrig.directory.glob("locks/*.lock.txt")
    return read_lock(path)


def check_of(env, name="code"):
    return next(check for check in env["checks"] if check["name"] == name)


def test_a_repository_of_2018_runs_after_install_alone_and_its_check_follows_the_code(tfrig):
    code = SESSION + "import yaml, scipy.misc\nscipy.misc.imsave('a.png', np.zeros((2, 2)))"
    commit(tfrig.directory, "2018-05-01", {"train.py": code, "tool.py": "import acme_private"})
    result = tfrig("install")
    assert "is installed and verified" in result.stdout and "tool.py lacks acme_private" in result.stderr
    assert settings_of(tfrig)["packages"] == ["numpy", "pillow", "scipy", "pyyaml"]
    assert tfrig("run", "train.py").stdout == "(1, 3)\n" and (tfrig.directory / "a.png").exists()
    assert "installed already" in tfrig("install").stdout
    assert tfrig.problem("init")["code"] == "name-taken"

    write(tfrig.directory, {"train.py": code + "\nimport acme_private"})
    result = tfrig("install")
    assert "verified" not in result.stdout and "resolves whole" in result.stdout

    write(tfrig.directory, {"train.py": code})
    before = tfrig.files()
    problem = tfrig.problem("remove", "pyyaml")
    assert "only in the live generation: yaml" in problem["message"] and tfrig.files() == before


def test_a_package_that_the_readme_names_is_taken_only_for_a_module_that_it_holds(tfrig):
    wheels = tfrig.directory / "wheels"
    wheel_in(wheels, "acme-tools", "1.0", files={"acmelib.py": ""})
    wheel_in(wheels, "acmeother", "1.0", files={"unrelated.py": ""})
    wheel_in(wheels, "acmeguess", "1.0")
    files = {"requirements.txt": "--find-links wheels", "README.md": "    pip install acme-tools acmeother"}
    write(tfrig.directory, {**files, "a.py": "import acmelib, acmeother, acmeguess"})
    assert "acmeguess, acmeother" in tfrig("init").stderr
    assert settings_of(tfrig)["packages"] == ["acme-tools"] and not (tfrig.directory / ".venv").exists()


@long
def test_pins_that_cannot_hold_are_moved_within_the_ranges_of_setup_py(tfrig):
    setup = "from setuptools import setup\nsetup(name='net', packages=['net'], install_requires=['numpy>=1.15,<1.18'])"
    pins = "numpy==1.15.4\ntensorflow==1.15.4"
    files = {"setup.py": setup, "requirements.txt": pins, "net/__init__.py": "", "net/train.py": SESSION + "import net"}
    commit(tfrig.directory, "2020-10-01", files)
    assert "cannot all hold" in tfrig("install").stderr
    assert settings_of(tfrig)["overrides"] == ["numpy==1.17.5"]
    assert tfrig("run", "net/train.py").stdout == "(1, 3)\n"


@long
@pytest.mark.parametrize(("author", "overrides"), [("dependabot[bot]", ["acme", "keras"]), ("The authors", None)])
def test_pins_that_fail_are_overridden_only_where_a_bot_has_moved_tensorflow(tfrig, author, overrides):
    wheels = tfrig.directory / "wheels"
    wheel_in(wheels, "acme", "1.0", "from tensorflow import placeholder")
    wheel_in(wheels, "acme", "2.0")
    pins = "--find-links wheels\nacme==1.0\nkeras==2.2.4\ntensorflow=="
    commit(tfrig.directory, "2021-06-01", {"requirements.txt": pins + "1.13.1", "a.py": MODERN + "import acme, keras"})
    commit(tfrig.directory, "2021-06-02", {"requirements.txt": pins + "2.5.0"}, author)
    if overrides is None:
        assert tfrig.problem("install")["code"] == "verification-failed"
        return
    tfrig("install")
    assert sorted(settings_of(tfrig)["overrides"]) == overrides
    assert tfrig("run", "a.py").stdout == "2\n" and lock_of(tfrig).stack.tensorflow == "2.5.0"


@long
def test_of_a_whole_machines_freeze_only_what_the_code_imports_is_taken(tfrig):
    lines = ["tensorflow==1.15.5", "pyyaml==5.4.1", *(f"acme-desktop-{number}==1.0" for number in range(30))]
    commit(tfrig.directory, "2021-02-01", {"requirements.txt": "\n".join(lines), "a.py": SESSION + "import yaml"})
    assert "whole machine" in tfrig("init").stderr
    assert (settings_of(tfrig)["tensorflow"], settings_of(tfrig)["packages"]) == (
        "==1.15.5",
        ["numpy", "pyyaml==5.4.1"],
    )


@long
def test_a_repair_is_locked_and_kept_and_is_not_made_under_frozen(tfrig):
    write(tfrig.directory, {"tfrig.yml": "packages: [tensorflow-recommenders]"})
    tfrig("lock")
    locked = tfrig.files()
    assert "exclude" in tfrig.problem("install", "--frozen")["fix"] and tfrig.files() == locked
    assert tfrig.problem("install", "--set=repair_tries=0")["code"] == "verification-failed"
    assert "Trying keras2" in tfrig("install").stderr
    (repair,) = lock_of(tfrig).repairs
    assert (repair.extras, repair.culprit) == (("keras2",), "tensorflow-recommenders")
    assert "installed already" in tfrig("install", "--frozen").stdout
    assert "Trying" not in tfrig("add", "tqdm").stderr.replace("Trying TensorFlow", "") and lock_of(tfrig).repairs
    tfrig("remove", "tensorflow-recommenders")
    assert not lock_of(tfrig).repairs and "tf-keras" not in lock_of(tfrig).packages


@long
def test_repairs_follow_each_other_and_move_no_pin(tfrig):
    code = "import humanize, numpy\nnumpy.in1d"
    wheel_in(tfrig.directory / "wheels", "acme-old", "1.0", code, ["numpy"])
    write(tfrig.directory, {"requirements.txt": "--find-links wheels\nacme-old\nnumpy>=2.4"})
    assert "humanize" in tfrig.problem("install")["message"] and not tfrig.files()
    write(tfrig.directory, {"requirements.txt": "--find-links wheels\nacme-old"})
    tfrig("install")
    assert [repair.change for repair in lock_of(tfrig).repairs] == ["humanize", "numpy<2.4"]


@long
def test_after_a_failed_check_is_repaired_so_is_what_the_code_lacks(tfrig):
    wheels = tfrig.directory / "wheels"
    wheel_in(wheels, "acme-old", "1.0", "import humanize")
    wheel_in(wheels, "acme", "1.0", files={"acme/__init__.py": "", "acme/games.py": "import tabulate\nBoard = 1"})
    code = "try:\n    from acme.games import Board\nexcept ImportError:\n    from acme.games.old import Board\n"
    files = {"requirements.txt": "--find-links wheels\nacme\nacme-old\ntensorflow==2.15.1", "util.py": MODERN}
    write(tfrig.directory, {**files, "board.py": code, "play.py": "import board" + MODERN})
    tfrig("install")
    assert [repair.change for repair in lock_of(tfrig).repairs] == ["humanize", "tabulate"]
    assert tfrig("run", "play.py").stdout == "2\n"


@long
def test_a_package_goes_back_to_before_it_lost_a_name_that_most_of_the_code_uses(tfrig):
    wheels = tfrig.directory / "wheels"
    wheel_in(wheels, "acme", "1.5", "class Layer: pass")
    wheel_in(wheels, "acme", "2.0")
    files = {"requirements.txt": "--find-links wheels\nacme\ntensorflow==1.4.1", "util.py": "import tensorflow"}
    write(tfrig.directory, {**files, **dict.fromkeys(("a.py", "b.py"), "import acme, tensorflow\nacme.Layer")})
    tfrig("install")
    assert [repair.change for repair in lock_of(tfrig).repairs] == ["acme<2"]


@long
def test_an_old_package_gets_a_numpy_with_the_names_that_it_calls(tfrig):
    tfrig("add", "spliceai==1.3.1", "--no-install")
    assert [repair.change for repair in lock_of(tfrig).repairs] == ["numpy<2.3"]


@long
def test_a_playbook_checks_the_code_and_takes_an_older_tensorflow_for_it(playbook, tmp_path, x86_64):
    code = write(tmp_path / "code", {"train.py": "import tensorflow as tf\ntf.estimator.Estimator"})
    problem = playbook("gpu_box.yml", code=[str(code)], tensorflow=NEWEST).problem()
    assert "tensorflow.estimator" in problem["message"] and 'tfrig_tensorflow: "2.15"' in problem["fix"]
    playbook("gpu_box.yml", code=[str(code)]).succeeded()
    (path,) = tmp_path.glob("locks/*.lock.txt")
    assert [repair.change for repair in read_lock(path).repairs] == ["tensorflow<2.16"]
    assert not playbook("gpu_box.yml", code=[str(code)], frozen=True).succeeded().changed


@long
def test_a_model_with_a_lambda_layer_alone_gives_an_environment_that_loads_it(tfrig, tmp_path):
    tfrig("install", "2.3", "--python=3.7")
    tfrig.python(LAMBDA)
    other = tfrig.at(tmp_path / "other")
    shutil.copy(tfrig.directory / "net.h5", other.directory)
    other("init", "net.h5")
    assert settings_of(other)["python"] == "3.7"
    assert check_of(other.env("install"), "model-net")["status"] == "passed"
    assert (
        other.python("import tensorflow as tf; print(tf.keras.models.load_model('net.h5').predict([[1, 2]]).shape)")
        == "(1, 2)"
    )
    assert "--python 3.7" in other.problem("install", "2.15", "--python=3.11")["fix"]

    third = tfrig.at(tmp_path / "third")
    third("init", "../my project/saved")
    assert settings_of(third)["tensorflow"] == "2.3"


@long
def test_a_venv_is_taken_over_with_its_versions_and_its_results(tfrig, tmp_path):
    seed = tfrig.at(tmp_path / "seed")
    seed("install", "2.15")
    venv = tmp_path / "theirs"
    subprocess.run(
        [seed.python("import sys; print(sys.base_prefix)") + "/bin/python3.11", "-m", "venv", venv], check=True
    )
    pip = [venv / "bin/python", "-m", "pip"]
    subprocess.run([*pip, "install", "-q", "tensorflow-cpu==2.15.0", "tqdm==4.64.0"], check=True)
    subprocess.run([*pip, "install", "-q", "wrapt==1.16.0"], check=True)  # TensorFlow asks for an older one.
    frozen = subprocess.check_output([*pip, "freeze"], text=True).lower().replace("_", "-").split()
    tfrig("init", "--from", str(venv))
    tfrig("install")
    assert set(frozen) <= {f"{name}=={version}" for name, version in lock_of(tfrig).packages.items()}
    assert settings_of(tfrig)["overrides"] == ["wrapt==1.16.0"]
    assert tfrig.python(RESULT) == subprocess.check_output([venv / "bin/python", "-c", RESULT], text=True).strip()


@long
def test_the_doctor_sees_the_directory_the_path_and_the_other_packages(tfrig, tmp_path):
    write(tfrig.directory, {"train.py": MODERN})
    tfrig("install", "2.15")
    assert "has succeeded" in tfrig("doctor", "--", "python", "train.py").stdout

    write(tfrig.directory, {"old.py": SESSION})
    problem = tfrig.problem("doctor", "--", "python", "old.py")
    assert problem["code"] == "command-failed" and "tfrig install 1.15" in problem["fix"]

    write(tfrig.directory, {"numbers.py": f"open('{tmp_path}/ran', 'w')"})
    assert tfrig.problem("doctor")["code"] == "module-shadowed" and not (tmp_path / "ran").exists()
    (tfrig.directory / "numbers.py").unlink()

    foreign = tmp_path / "foreign"
    uv = [CHECKOUT / ".venv/bin/uv", "pip", "install", "--system-certs", "-q", "--only-binary=:all:"]
    subprocess.run([*uv, "--python-version=3.12", f"--target={foreign}", "numpy"], check=True)
    assert tfrig.problem("doctor", variables={"PYTHONPATH": str(foreign)})["code"] == "pythonpath-foreign"

    pip = ["run", "python", "-m", "pip", "install", "--no-deps"]
    tfrig(*pip, str(wheel_in(tmp_path, "triton", "1.0", "import os, sys\nif 'tensorflow' in sys.modules: os.abort()")))
    problem = tfrig.problem("doctor")
    assert problem["code"] == "packages-crash" and "Import triton before tensorflow" in problem["fix"]

    tfrig("run", "python", "-m", "pip", "uninstall", "--yes", "triton")
    tfrig(*pip, "jax==0.7.2", "jaxlib==0.7.2", "scipy==1.13.1")
    problem = tfrig.problem("doctor")
    assert problem["code"] == "optional-package-broken" and "jax 0.7.2" in problem["message"]
