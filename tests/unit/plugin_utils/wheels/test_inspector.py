import shutil
import subprocess
import zipfile

import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.plugin_utils.wheels.inspector import inspect_wheel


@pytest.fixture
def wheel(tmp_path):
    """A wheel with a real library that links a second one, and has an executable stack."""
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    (tmp_path / "a.c").write_text('#include <stdio.h>\nint f(void) { return puts(""); }')
    compile_it = ["cc", "-shared", "-fPIC", "a.c", "-o"]
    subprocess.run([*compile_it, "libmpich.so.12", "-Wl,-soname,libmpich.so.12"], cwd=tmp_path, check=True)
    linking = ["-Wl,--no-as-needed,-z,execstack", "./libmpich.so.12"]
    subprocess.run([*compile_it, "core.so", *linking], cwd=tmp_path, check=True, capture_output=True)
    with zipfile.ZipFile(tmp_path / "tensorflow-1.0-py3-none-any.whl", "w") as archive:
        archive.write(tmp_path / "core.so", "tensorflow/core.so")
        archive.writestr("tensorflow-1.0.dist-info/METADATA", "Name: tensorflow\n")
    return tmp_path / "tensorflow-1.0-py3-none-any.whl"


def test_links_glibc_and_the_stack_are_read(wheel):
    facts = inspect_wheel(wheel)
    assert (facts["links"], facts["executable_stack"]) == (["libmpich.so.12"], True)
    assert facts["glibc"].startswith("2.") and "cuda" not in facts


def test_a_wheel_that_is_cut_short_is_refused(wheel):
    wheel.write_bytes(wheel.read_bytes()[:5000])
    with pytest.raises(TfrigError) as error:
        inspect_wheel(wheel)
    assert error.value.problem.code == "wheel-damaged"
