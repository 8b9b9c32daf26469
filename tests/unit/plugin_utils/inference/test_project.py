"""The settings that a project's files lead to, with no index. test_any_repository.py installs them."""

import subprocess
from datetime import date

import pytest

from plugins.module_utils.common.text import Set, parts_of
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.project_file import ProjectFile
from plugins.plugin_utils.inference.project import ProjectReader
from plugins.plugin_utils.inference.trial import Trial
from tests.support.repositories import MODERN, SESSION, commit, write

TODAY = str(date.today())
OLD_KERAS = "from keras.layers.normalization import BatchNormalization\nfrom keras.layers.merge import add"
AMPERE = {"gpus": [{"arch": "8.6"}], "nvidia_driver": "580.95.05"}


@pytest.fixture
def draft(tmp_path, tmp_path_factory, catalog):
    def read(hardware=None, root=tmp_path, paths=(), **given):
        trial = Trial(root, given, parse_hardware(None, hardware or {}, catalog), catalog, None)
        return ProjectReader(trial, [root / path for path in paths], tmp_path_factory.mktemp("cache")).draft()

    return read


def notes_of(found):
    return " ".join(map(str, found.notes))


def test_an_empty_directory_gives_nothing(draft):
    assert draft().text == ""


def test_the_date_is_that_of_the_code_and_not_of_the_last_commit(draft, tmp_path):
    commit(tmp_path, "2018-05-01", {"train.py": SESSION})
    commit(tmp_path, "2026-02-01", {"README.md": "Cite us.", "setup.py": "# Nothing yet."})
    settings = draft().settings
    assert (settings["tensorflow"], settings["as_of"], settings["code"]) == ("1.6", "2018-05-01", ["."])


def test_a_late_fix_to_old_code_gives_the_last_series_with_its_names(draft, tmp_path):
    commit(tmp_path, "2024-05-01", {"train.py": SESSION})
    settings = draft().settings
    assert settings["tensorflow"] == "1.15" and settings["as_of"] < "2021-06"


def test_with_no_git_the_names_decide(draft, tmp_path):
    write(tmp_path, {"train.py": SESSION})
    found = draft()
    assert found.settings["tensorflow"] == "1.15" and "tensorflow." in found.values["tensorflow"][1]


@pytest.mark.parametrize(
    ("code", "series"),
    [
        ("width = x.shape[-1].value", "1.15"),
        ("width = x.get_shape()[1].value", "1.15"),
        ("width = x.shape[-1]; y = x.cells[0].value", None),
        ("tf.compat.v1.disable_v2_behavior(); width = x.shape[-1].value", None),
    ],
)
def test_the_value_of_a_dimension_is_a_sign_of_tensorflow_1(code, series, draft, tmp_path):
    write(tmp_path, {"net.py": f"import tensorflow as tf\nx = tf.ones(2)\n{code}"})
    assert draft().settings.get("tensorflow") == series


def test_a_shallow_clone_is_named(draft, tmp_path):
    commit(tmp_path / "full", "2018-05-01", {"train.py": SESSION})
    commit(tmp_path / "full", "2025-01-01", {"README.md": ""})
    subprocess.run(["git", "clone", "-q", "--depth=1", (tmp_path / "full").as_uri(), tmp_path / "cut"], check=True)
    found = draft(root=tmp_path / "cut")
    assert found.settings["tensorflow"] == "1.15" and "shallow" in notes_of(found)


def test_a_living_project_is_not_held_back_by_its_dead_files(draft, tmp_path):
    commit(tmp_path, "2018-01-01", {"old_a.py": SESSION + "import imageio", "old_b.py": SESSION})
    commit(tmp_path, TODAY, {"train.py": MODERN})
    assert draft().settings == {"code": ["."]}


def test_old_keras_with_no_call_of_tensorflow(draft, tmp_path):
    write(tmp_path, {"net.py": OLD_KERAS, "README.md": "Tested with Keras 2.1.5 and tensorflow 1.6.0."})
    settings = draft().settings
    assert (settings["tensorflow"], settings["packages"]) == ("1.6", ["keras==2.1.5"])


def test_of_two_tensorflows_in_a_readme_the_one_of_its_keras_is_meant(draft, tmp_path):
    readme = "    pip install tensorflow==1.6 keras==2.1.5\nOn the other branch:\n    pip install tensorflow==2.2"
    commit(tmp_path, "2021-05-01", {"net.py": "import keras\nkeras.layers.Dense", "README.md": readme})
    assert draft().settings["tensorflow"] == "1.6"


def test_code_from_before_keras_3_stays_with_keras_2(draft, tmp_path):
    commit(tmp_path, "2023-01-01", {f"net{number}.py": MODERN for number in range(9)})
    commit(tmp_path, "2024-10-01", {"net0.py": MODERN + "\n"})
    assert draft().settings["tensorflow"] == "2.15"


def test_a_bound_of_setup_py_holds_and_the_project_is_installed(draft, tmp_path):
    setup = (
        "from setuptools import setup\nneeds = ['tensorflow>=1.8,<2', 'gym']\nsetup(name='a', install_requires=needs)"
    )
    commit(tmp_path, TODAY, {"setup.py": setup, "agent/__init__.py": "import gym, tensorflow as tf\ntf.constant(1)"})
    settings = draft().settings
    assert (settings["tensorflow"], settings["packages"]) == ("1.15", ["-e ."])


@pytest.mark.parametrize("author", ["The authors", "dependabot[bot]"])
def test_a_pin_that_the_code_cannot_run_on_is_overridden_only_if_a_bot_has_made_it(author, draft, tmp_path):
    commit(tmp_path, "2019-12-20", {"train.py": SESSION, "requirements.txt": "tensorflow==1.15.0"})
    commit(tmp_path, "2023-01-01", {"requirements.txt": "tensorflow==2.11.1"}, author)
    found = draft()
    override = Set("overrides", ["tensorflow==1.15.*"])
    is_offered = any(override in parts_of(note) for note in found.notes)
    assert (found.settings.get("overrides"), is_offered) == (
        (override.value, False) if "bot" in author else (None, True)
    )


def test_old_code_gets_the_official_wheel_where_the_default_is_intels(draft, tmp_path):
    commit(tmp_path, "2019-02-01", {"train.py": SESSION})
    assert (draft().settings["tensorflow"], draft().settings["wheel"]) == ("1.12", "official")


def test_the_extra_that_the_main_code_needs_is_chosen(draft, tmp_path):
    extras = "[project.optional-dependencies]\ntrain = ['pandas']\ndev = ['pandas', 'tqdm']\nserve = ['flask']"
    files = {"pyproject.toml": f"[project]\ndependencies = ['rich']\n{extras}", "a.py": MODERN + "import pandas, tqdm"}
    commit(tmp_path, TODAY, files)
    assert (draft().settings["extras"], draft().settings["packages"]) == (["train"], ["tqdm"])


def test_what_the_user_gives_wins(draft, tmp_path):
    commit(tmp_path, "2018-05-01", {"train.py": SESSION})
    settings = draft(tensorflow="1.15").settings
    assert "tensorflow" not in settings and settings["as_of"] >= "2019-10-16"


def test_a_new_gpu_gets_nvidias_tensorflow_1_or_the_nearest_that_runs(draft, tmp_path):
    one = draft(AMPERE, commit(tmp_path / "one", "2018-05-01", {"train.py": SESSION}))
    two = draft(AMPERE, commit(tmp_path / "two", "2020-08-01", {"train.py": MODERN}))
    assert (one.settings["tensorflow"], one.settings["wheel"], "as_of" in one.settings) == ("1.15", "nvidia", False)
    assert two.settings["tensorflow"] == "2.4" and "cannot run 2.2" in notes_of(two)


def test_only_well_known_imports_become_packages(draft, tmp_path):
    imports = "import yaml, cv2, acme_private, cPickle\n"
    imports += "try:\n  import tqdm\nexcept ImportError:\n  pass\ndef f():\n  import torch"
    commit(tmp_path, TODAY, {"train.py": MODERN + imports, "requirements.txt": "opencv-contrib-python"})
    found = draft()
    assert found.settings["packages"] == ["pyyaml"]
    assert all(name in notes_of(found) for name in ("acme_private", "cPickle", "torch"))


def test_the_instructions_give_programs_versions_and_python(draft, tmp_path):
    dockerfile = "FROM python:3.11\nRUN apt-get install -y \\\n  ffmpeg vim\nRUN pip install gym==0.26.2"
    commit(tmp_path, TODAY, {"a.py": MODERN + "import gym", "Dockerfile": dockerfile, "runtime.txt": "python-3.11.4"})
    settings = draft().settings
    assert (settings["conda_packages"], settings["packages"], settings["python"]) == (
        ["ffmpeg"],
        ["gym==0.26.2"],
        "3.11",
    )


def test_named_files_alone_are_read_and_a_model_that_lies_about_is_not_listed(draft, tmp_path):
    write(tmp_path, {"old.py": SESSION, "new.py": MODERN, "net.h5": b"\x89HDF\r\n\x1a\n"})
    assert draft(paths=["new.py"]).settings == {"code": ["new.py"]}
    assert "models" not in draft().settings
    assert draft(paths=["net.h5"]).settings["models"] == ["net.h5"]


def test_text_of_the_repository_stays_text(draft, tmp_path):
    name = "a\nwheel: evil #\u2028{{ x }}\x1b.py"
    write(tmp_path, {name: "import yaml"})
    for found in (draft(), draft(paths=[name])):
        assert ProjectFile(tmp_path, found.text).data == found.settings
    assert found.settings == {"packages": ["pyyaml"], "code": [name]}


def test_none_of_the_code_is_run(draft, tmp_path):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    write(tmp_path, {"a/__init__.py": trap + MODERN, "setup.py": trap + "setup()", "conftest.py": trap})
    assert draft().settings["code"] == ["."] and not (tmp_path / "ran").exists()


def test_a_project_that_asks_for_mpi4py_gets_mpi(draft, tmp_path):
    setup = "from setuptools import setup\nsetup(install_requires=['mpi4py'])"
    write(tmp_path, {"setup.py": setup, "agent/__init__.py": MODERN})
    assert draft().settings["with"] == ["mpi"]


def test_only_a_conda_environment_is_taken_for_one(draft, tmp_path):
    write(tmp_path, {"a.py": MODERN, "env_config.yml": "gravity: 9.8", "train_env.yml": "dependencies: [tqdm]"})
    assert draft().settings["requirements"] == "train_env.yml"


def test_a_large_package_of_another_backend_is_not_added(draft, tmp_path):
    choice = "if keras.backend.backend() == 'torch':\n    import with_torch"
    write(tmp_path, {"a.py": f"{MODERN}\nimport keras\n{choice}", "with_torch.py": "import keras, torch"})
    assert "torch" not in draft().settings.get("packages", ())


def test_of_a_row_of_tested_versions_the_newest_is_taken(draft, tmp_path):
    readme = "Tested with TensorFlow 2.9, 2.10, 2.14 and 2.15 (97.5% coverage)."
    write(tmp_path, {"train.py": MODERN, "README.md": readme})
    assert draft().settings["tensorflow"] == "2.15"


def test_a_pin_of_a_release_that_never_was_is_left_for_the_plan_to_refuse(draft, tmp_path):
    write(tmp_path, {"train.py": MODERN, "requirements.txt": "tensorflow==2.99.0"})
    assert not draft().settings.keys() & {"tensorflow", "overrides"}


@pytest.mark.parametrize(
    ("pin", "series"),
    [("2.0.0b1", "2.0"), ("2.0.0-alpha0", "2.0"), ("2.5.0rc0", "2.5"), ("1.0.1", "1.1"), ("0.12.*", "1.1")],
)
def test_a_pin_that_cannot_be_installed_gives_the_nearest_series(pin, series, draft, tmp_path):
    write(tmp_path, {"train.py": MODERN, "requirements.txt": f"tensorflow-gpu=={pin}"})
    assert draft().settings["overrides"] == [f"tensorflow=={series}.*"]


def test_an_internal_package_does_not_date_the_code(draft, tmp_path):
    code = "from tensorflow.core.framework.summary_pb2 import Summary\nimport tensorflow as tf\ntf.compat.v1.Session"
    commit(tmp_path, "2019-08-01", {"train.py": code})
    assert draft().settings["tensorflow"].startswith("1.")


def test_a_file_that_lacks_a_name_gets_its_packages_if_a_living_one_imports_it(draft, tmp_path):
    tools = "import PIL, tensorflow as tf\ntf.keras.optimizers.AdamW"
    write(tmp_path, {"a.py": SESSION, "b.py": SESSION, "train.py": SESSION + "import tools", "tools.py": tools})
    assert "pillow" in draft().settings["packages"]


def test_a_setup_py_that_only_builds_extensions_in_place_is_not_installed(draft, tmp_path):
    setup = "from setuptools import setup\nsetup(ext_modules=[], install_requires=['tqdm'])"
    write(tmp_path, {"setup.py": setup, "fast/__init__.py": "", "train.py": MODERN})
    packages = draft().settings["packages"]
    assert "tqdm" in packages and "-e ." not in packages
