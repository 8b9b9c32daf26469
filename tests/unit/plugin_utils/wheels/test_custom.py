"""What is wrong with a wheel is read from it, before anything is installed."""

import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.text import Set, Setting, parts_of
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.request import parse_request
from plugins.plugin_utils.resolver.model import NOTHING_DISCOVERED
from plugins.plugin_utils.wheels.custom import with_own_wheel
from plugins.plugin_utils.workflow.plan import resolve_or_refuse
from tests.support.compiled_wheels import compiled_wheel
from tests.support.small_stack import wheel

AARCH64 = 183


@pytest.fixture
def plan(catalog, x86_64):
    def planned(path, hardware=(), **settings):
        request = parse_request({"wheel": str(path), **settings}, catalog)
        discovered = with_own_wheel(NOTHING_DISCOVERED, request, catalog, None)
        host = parse_hardware(None, dict(hardware), catalog)
        return resolve_or_refuse(request, host, catalog, discovered=discovered)

    return planned


#: How the wheel is built, the settings, the problem's code, and the facts and typed parts that the problem has.
REFUSALS = [
    ({"links": {"libm.so.6": "future@GLIBC_2.99"}}, {}, "glibc-too-old", ["2.99", "2.39"]),
    ({"links": {"libsecret.so.3": "f"}}, {}, "wheel-unusable", ["libsecret.so.3"]),
    ({"links": {"libmpich.so.12": "f"}}, {"mpi": "openmpi"}, "wheel-unusable", ["MPICH", Set("mpi", "auto")]),
    ({"machine": AARCH64}, {}, "wheel-unusable", ["aarch64", "x86_64"]),
    ({"options": ["-Wl,-z,x86-64-v4"]}, {}, "cpu-flag-missing", ["AVX512BW"]),
    ({}, {"python": "3.6"}, "python-unsupported", ["3.6", Set("python", "3.7")]),
    ({}, {"tensorflow": "2.4"}, "wheel-unusable", ["2.1.0", "2.4"]),
    ({}, {"hardware": {"gpus": [{"arch": "7.5"}]}}, "wheel-unusable", [Set("accelerator", "cpu")]),
    ({}, {"wheel_sha256": "0" * 64}, "hash-mismatch", ["0" * 64]),
    ({"name": "tensorflow-2.1.0-cp27-cp27mu-linux_x86_64.whl"}, {}, "python-unsupported", ["2.7"]),
    ({"name": "tensorflow-2.1.0-cp37-cp37m-macosx_10_9_x86_64.whl"}, {}, "wheel-unusable", [Setting("wheel")]),
]


@pytest.mark.parametrize(("built", "settings", "code", "facts"), REFUSALS)
def test_a_wheel_that_cannot_work_is_refused(built, settings, code, facts, plan, tmp_path):
    with pytest.raises(TfrigError) as error:
        plan(compiled_wheel(tmp_path, **built), **settings)
    assert error.value.problem.code == code
    for fact in facts:
        assert fact in (str(error.value) if isinstance(fact, str) else parts_of(error.value.problem.fix))


@pytest.mark.parametrize(
    ("content", "code"),
    [(b"<html>Not Found</html>", "wheel-damaged"), (wheel("six", "1.0", {"six.py": ""}), "wheel-unusable")],
    ids=["a web page", "another package"],
)
def test_a_file_that_is_no_wheel_of_tensorflow(content, code, plan, tmp_path):
    (tmp_path / "tensorflow.whl").write_bytes(content)
    with pytest.raises(TfrigError) as error:
        plan(tmp_path / "tensorflow.whl")
    assert error.value.problem.code == code


def test_the_plan_follows_from_the_wheel_and_not_from_the_official_one(plan, tmp_path):
    links = {"libmklml_intel.so": "f", "libmpich.so.12": "g", "libstdc++.so.6": "h@GLIBCXX_3.4.32"}
    made = plan(compiled_wheel(tmp_path, links=links, options=["-Wl,-z,execstack"]), {"cpu_flags": ["sse4_2"]})
    assert made.stack.components.keys() == {"mklml", "mpich", "libstdcxx"} and made.stack.python == "3.7"
    assert "protobuf<3.21" in made.bounds and "GLIBC_TUNABLES" in made.runtime.variables
