"""Two distributions that bring one module."""

import re
from dataclasses import replace

import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.lock import LockedFile
from plugins.module_utils.generation.overlaps import Overlaps
from plugins.module_utils.store import manifest
from tests.support.locks import sample_lock

PKGUTIL = "__path__ = __import__('pkgutil').extend_path(__path__, __name__)\n"
SETUPTOOLS = (
    "try:\n    import pkg_resources\n    pkg_resources.declare_namespace(__name__)\nexcept ImportError:\n    pass"
)
LAUNCHER = "if __name__ == '__main__':\n    from jupyter_core.command import main\n    main()\n"


@pytest.fixture
def overlaps(tmp_path, catalog):
    def settled(wheels, named=()):
        for name, files in wheels.items():
            for path, text in {**files, f"{name}-1.dist-info/METADATA": name}.items():
                (tmp_path / name / "site-packages" / path).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / name / "site-packages" / path).write_text(text)
            manifest.seal(tmp_path / name)
        locked = tuple(LockedFile(name, "1", "tf_wheel", "pypi", f"{name}.whl", 1, "0") for name in wheels)
        lock = replace(sample_lock(), request={"packages": list(named)}, files=locked)
        listed = {name: manifest.Manifest.read(tmp_path / name) for name in wheels}
        return Overlaps(lock, {name: tmp_path / name for name in wheels}, listed, catalog.overlaps)

    return settled


@pytest.mark.parametrize(
    ("path", "one", "other"),
    [
        ("shared/__init__.py", "A = 1", "A = 1"),
        ("shared/__init__.py", "A = 1  # Ours.\r\n", "A = 1\n"),
        ("google/__init__.py", PKGUTIL, SETUPTOOLS),
        ("google/__init__.py", "", '"""A namespace."""'),
        ("jupyter.py", LAUNCHER, f"from __future__ import annotations\n{LAUNCHER}"),
        ("tests/__init__.py", "A = 1", "A = 2"),
        ("setup.py", "A = 1", "A = 2"),
        ("README.md", "One", "Other"),
    ],
)
def test_identical_files_stubs_and_strays_are_no_conflict(path, one, other, overlaps):
    assert overlaps({"one": {path: one, "one.py": ""}, "other": {path: other, "other.py": ""}}).left_out == {}


@pytest.mark.parametrize("path", ["jwt/__init__.py", "jwt/core/api.py", "jwt.py", "jwt/_fast.abi3.so"])
def test_different_code_is_refused(path, overlaps):
    with pytest.raises(TfrigError) as raised:
        overlaps({"one": {path: "A = 1"}, "other": {path: "A = 2"}})
    assert raised.value.problem.code == "packages-overlap"
    assert {"one", "other", "jwt"} <= set(re.findall(r"[\w./]+", raised.value.problem.message))


def test_real_code_wins_over_a_stub_that_comes_first(overlaps):
    found = overlaps({"addon": {"acme/__init__.py": "", "acme/addon.py": ""}, "core": {"acme/__init__.py": "A = 1"}})
    paths = ("acme/__init__.py", "acme/__pycache__/__init__.cpython-311.pyc", "acme/addon.py")
    assert [found.is_installed("addon", f"site-packages/{path}") for path in paths] == [False, False, True]
    assert found.is_installed("core", "site-packages/acme/__init__.py")


@pytest.mark.parametrize(
    ("names", "named", "kept"),
    [
        (["opencv-python", "opencv-python-headless"], ["opencv-python"], "opencv-python"),
        (["opencv-python", "opencv-python-headless"], [], "opencv-python-headless"),
        (
            ["opencv-contrib-python", "opencv-python", "opencv-python-headless"],
            ["opencv-python"],
            "opencv-contrib-python",
        ),
        (["tensorflow-cpu", "tf-nightly"], [], "tensorflow-cpu"),
    ],
)
def test_of_those_that_serve_each_other_one_is_kept_whole(names, named, kept, overlaps):
    found = overlaps({name: {"shared/__init__.py": f"NAME = {name!r}", "shared/own.py": ""} for name in names}, named)
    assert [name for name in names if found.is_installed(name, "site-packages/shared/own.py")] == [kept]
    assert all(found.is_installed(name, f"site-packages/{name}-1.dist-info/METADATA") for name in names)
