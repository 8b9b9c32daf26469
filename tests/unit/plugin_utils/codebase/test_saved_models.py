"""tests/integration/test_any_repository.py has models that real releases have saved."""

import base64
import json
import marshal
import sys
import zipfile

import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.plugin_utils.codebase.saved_models import read_model


def test_the_keras_and_the_python_of_an_archive(tmp_path):
    code = base64.encodebytes(marshal.dumps((lambda x: json.loads(x.value) * 2).__code__)).decode()
    with zipfile.ZipFile(tmp_path / "net.keras", "w") as archive:
        archive.writestr("metadata.json", json.dumps({"keras_version": "3.4.1"}))
        archive.writestr("config.json", json.dumps({"function": {"code": code}}))
    model = read_model(tmp_path / "net.keras")
    assert (model.keras, model.pythons[0]) == ("3.4.1", "{}.{}".format(*sys.version_info))


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"version https://git-lfs.example", "Git LFS"), (b"PK\3\4", "cut short"), (None, "its path")],
)
def test_a_file_that_is_no_model(content, cause, tmp_path):
    if content:
        (tmp_path / "net.h5").write_bytes(content)
    with pytest.raises(TfrigError, match=cause):
        read_model(tmp_path / "net.h5")
