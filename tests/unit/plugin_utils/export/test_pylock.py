from dataclasses import replace
from types import SimpleNamespace

import pytest
from packaging.pylock import Pylock

from plugins.plugin_utils.base.collection import read_toml
from plugins.plugin_utils.config.request import Request
from plugins.plugin_utils.export import pylock
from tests.support.locks import sample_lock


@pytest.fixture
def export(tmp_path, monkeypatch):
    monkeypatch.setattr(
        pylock, "_urls", lambda files, _: {file: f"https://index.example/{file.file}" for file in files}
    )
    monkeypatch.setattr(pylock, "fill_cache", lambda *_: None)
    return lambda lock: pylock.pylock_text(lock, Request(), SimpleNamespace(mirrors={}), tmp_path)


def test_the_file_meets_the_specification_and_has_every_package(export):
    content, warnings = export(sample_lock())
    packages = Pylock.from_dict(read_toml(content)).packages
    assert {package.name: str(package.version) for package in packages} == sample_lock().packages
    assert [warning.code for warning in warnings] == ["export-partial"]


def test_a_file_that_the_specification_refuses_is_a_warning(export):
    lock = sample_lock()
    (six,) = (file for file in lock.files if file.name == "six")
    old = replace(six, name="old", version="1.0", file="old-1.0.tar.bz2")
    warnings = export(lock.with_files([*lock.files, old]))[1]
    assert [warning.code for warning in warnings] == ["export-partial", "export-invalid"]
    assert old.basename in warnings[1].message
