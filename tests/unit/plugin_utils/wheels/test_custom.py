"""What is wrong with a wheel is read from it, before anything is installed."""

import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.request import parse_request
from plugins.plugin_utils.wheels.custom import with_own_wheel
from plugins.plugin_utils.workflow.plan import resolve_or_refuse
from tests.support.compiled_wheels import compiled_wheel
from tests.support.small_stack import wheel

AARCH64 = 183


@pytest.fixture
def plan(catalog, x86_64):
    def planned(path, hardware=(), **settings):
        request = with_own_wheel(parse_request({"wheel": str(path), **settings}, catalog), catalog, None)
        return resolve_or_refuse(request, parse_hardware(None, dict(hardware), catalog), catalog)

    return planned


@pytest.mark.parametrize(
    ("built", "settings", "says"),
    [
        ({"links": {"libm.so.6": "future@GLIBC_2.99"}}, {}, "needs glibc 2.99 or newer. This host has 2.39"),
        ({"links": {"libsecret.so.3": "f"}}, {}, "links libsecret.so.3, which tfrig cannot supply"),
        ({"links": {"libmpich.so.12": "f"}}, {"mpi": "openmpi"}, "links MPICH.* set tfrig_mpi: auto"),
        ({"machine": AARCH64}, {}, "is built for aarch64, and this host is x86_64"),
        ({"options": ["-Wl,-z,x86-64-v4"]}, {}, "uses AVX512BW"),
        ({}, {"python": "3.6"}, 'no wheel for Python 3.6, only for 3.7.* "3.7"'),
        ({}, {"tensorflow": "2.4"}, "has TensorFlow 2.1.0, and tfrig_tensorflow is 2.4"),
        ({}, {"hardware": {"gpus": [{"arch": "7.5"}]}}, "is built for cpu.* tfrig_accelerator: cpu"),
        ({}, {"wheel_sha256": "0" * 64}, "has sha256 .*, and not 000"),
        ({"name": "tensorflow-2.1.0-cp27-cp27mu-linux_x86_64.whl"}, {}, "only for 2.7"),
        ({"name": "tensorflow-2.1.0-cp37-cp37m-macosx_10_9_x86_64.whl"}, {}, "not for Linux"),
    ],
)
def test_a_wheel_that_cannot_work_is_refused(built, settings, says, plan, tmp_path):
    with pytest.raises(TfrigError, match=says):
        plan(compiled_wheel(tmp_path, **built), **settings)


@pytest.mark.parametrize(
    ("content", "says"),
    [(b"<html>Not Found</html>", "not a wheel"), (wheel("six", "1.0", {"six.py": ""}), "does not hold TensorFlow")],
)
def test_a_file_that_is_no_wheel_of_tensorflow(content, says, plan, tmp_path):
    (tmp_path / "tensorflow.whl").write_bytes(content)
    with pytest.raises(TfrigError, match=says):
        plan(tmp_path / "tensorflow.whl")


def test_the_plan_follows_from_the_wheel_and_not_from_the_official_one(plan, tmp_path):
    links = {"libmklml_intel.so": "f", "libmpich.so.12": "g", "libstdc++.so.6": "h@GLIBCXX_3.4.32"}
    made = plan(compiled_wheel(tmp_path, links=links, options=["-Wl,-z,execstack"]), {"cpu_flags": ["sse4_2"]})
    assert made.stack.components.keys() == {"mklml", "mpich", "libstdcxx"} and made.stack.python == "3.7"
    assert "protobuf<3.21" in made.bounds and "GLIBC_TUNABLES" in made.runtime.variables
