"""What pip has put into a venv, beside what the generation has."""

import zipfile

import pytest

from plugins.module_utils.generation.venv_packages import SITE, fit_to_python, set_aside_shadows, shadows
from tests.support.indexes import wheel_in


def install(directory, name, files=None):
    zipfile.ZipFile(wheel_in(directory.parents[3] / "wheels", name, "2", files=files)).extractall(directory)


@pytest.fixture
def places(tmp_path):
    locked = tmp_path / "generation/lib/python3.11/site-packages"
    venv = tmp_path / "venv"
    install(locked, "six")
    install(locked, "opencv-python-headless", {"cv2/__init__.py": "A = 1", "tests/__init__.py": "A = 1"})
    (venv / SITE).mkdir(parents=True)
    (venv / "pyvenv.cfg").touch()
    return venv, tmp_path / "generation"


def test_a_shadow_is_found_by_its_name_or_its_module_and_is_kept_aside(places):
    venv, generation = places
    install(venv / SITE, "six")
    install(venv / SITE, "opencv-python", {"cv2/__init__.py": "A = 2"})
    install(venv / SITE, "mine", {"mine.py": "", "tests/__init__.py": "A = 2"})
    assert set_aside_shadows(venv, generation) == ["opencv_python 2", "six 2"] and shadows(venv, generation) == []
    assert sorted(path.name for path in (venv / SITE).iterdir()) == ["mine-2.dist-info", "mine.py", "tests"]
    assert (venv / "set-aside/shadowing/opencv_python-2" / SITE / "cv2/__init__.py").read_text() == "A = 2"


def test_so_are_a_loose_module_and_what_setup_py_develop_has_linked(places):
    venv, generation = places
    (venv / SITE / "cv2.py").write_text("MINE = True")
    (venv / SITE / "six.egg-link").write_text("/src/six\n.")
    (venv / SITE / "easy-install.pth").write_text("/src/six\n/src/other\n")
    assert set_aside_shadows(venv, generation) == ["six", "cv2.py"]
    assert (venv / SITE / "easy-install.pth").read_text() == "/src/other\n"


def test_a_compiled_package_waits_for_its_python(places):
    venv, __ = places
    install(venv / SITE, "fast", {"fast.cpython-311-x86_64-linux-gnu.so": ""})
    install(venv / SITE, "pure")
    assert fit_to_python(venv, "3.11") == ([], [])
    assert fit_to_python(venv, "3.7") == (["fast 2"], []) and not list((venv / SITE).glob("fast*"))
    assert fit_to_python(venv, "3.11") == ([], ["fast 2"]) and len(list((venv / SITE).glob("fast*"))) == 2
