import base64
import hashlib
import zipfile
from dataclasses import replace

import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.lock import LockedFile
from plugins.module_utils.store import wheel_files

WHEEL = LockedFile("tensorflow", "1.0", "tf_wheel", "pypi", "tensorflow-1.0-py3-none-any.whl", 0, "")


def linked_wheel(directory, members):
    with zipfile.ZipFile(directory / "cached", "w") as wheel:
        for name, content in members.items():
            wheel.writestr(name, content)
    link = directory / WHEEL.basename
    link.symlink_to("cached")
    return link


def test_a_second_set_of_metadata_is_dropped_from_a_copy(tmp_path):
    members = {
        "other-1.0.dist-info/METADATA": "",
        "other-1.0.data/purelib/a.py": "code",
        "tensorflow-1.0.dist-info/RECORD": "other-1.0.data/purelib/a.py,,\n",
    }
    link = linked_wheel(tmp_path, members)
    wheel_files.prepare(link, WHEEL)
    with zipfile.ZipFile(link) as copy, zipfile.ZipFile(tmp_path / "cached") as cached:
        assert {name: copy.read(name) for name in copy.namelist()} == {
            "tensorflow-1.0.data/purelib/a.py": b"code",
            "tensorflow-1.0.dist-info/RECORD": b"tensorflow-1.0.data/purelib/a.py,,\n",
        }
        assert cached.namelist() == list(members)


@pytest.mark.parametrize("name", ["../a.py", "/a.py"])
def test_a_member_that_leads_outside_is_refused(name, tmp_path):
    with pytest.raises(TfrigError) as error:
        wheel_files.prepare(linked_wheel(tmp_path, {name: ""}), WHEEL)
    assert error.value.problem.code == "archive-unsafe"


def test_a_file_that_is_no_zip_is_refused(tmp_path):
    (tmp_path / "wheel").write_text("<html>")
    with pytest.raises(TfrigError) as error:
        wheel_files.prepare(tmp_path / "wheel", WHEEL)
    assert error.value.problem.code == "archive-damaged"


def test_only_an_official_wheels_record_is_trusted_and_only_if_it_is_right_about_the_metadata(tmp_path):
    metadata = tmp_path / "site-packages/tensorflow-1.0.dist-info/METADATA"
    metadata.parent.mkdir(parents=True)
    metadata.write_text("abc")
    digest = hashlib.sha256(b"abc")
    encoded = base64.urlsafe_b64encode(digest.digest()).decode().rstrip("=")
    metadata.with_name("RECORD").write_text(f"tensorflow-1.0.dist-info/METADATA,sha256={encoded},3\n")
    expected = {str(metadata.relative_to(tmp_path)): (3, digest.hexdigest())}
    assert wheel_files.recorded_hashes(WHEEL, tmp_path) == expected
    assert wheel_files.recorded_hashes(replace(WHEEL, name="other"), tmp_path) == {}
    assert wheel_files.recorded_hashes(replace(WHEEL, source="file"), tmp_path) == {}
    metadata.write_text("xyz")
    assert wheel_files.recorded_hashes(WHEEL, tmp_path) == {}
