import pytest

from plugins.module_utils.generation.source_build import first_error

ENDING = "\nerror: command '/my root/env/bin/gcc' failed with exit code 1\n"


@pytest.mark.parametrize(
    ("log", "error"),
    [
        ("a.c:1:2: warning: odd\n/my root/a.c:3:4: error: first\na.c:5:6: error: second", "a.c:3:4: error: first"),
        ("gcc: error: common/a.c: No such file", "gcc: error: common/a.c: No such file"),
        ("/my root/bin/ld: cannot find -lssl", "cannot find -lssl"),
        ("/my root/bin/ld: cannot find /lib64/libc.so.6", "cannot find /lib64/libc.so.6"),
        (
            "CMake Error at CMakeLists.txt:3 (find_package):\n  No MPI",
            "CMake Error at CMakeLists.txt:3 (find_package): No MPI",
        ),
        (
            "Traceback:\n  import x\nModuleNotFoundError: No module named 'x'",
            "ModuleNotFoundError: No module named 'x'",
        ),
        ("a.c:1:1: error: " + "x" * 5000, ("a.c:1:1: error: " + "x" * 5000)[:300]),
    ],
    ids=["compiler", "driver", "linker", "linker-script", "cmake", "python", "long"],
)
def test_the_first_error(log, error):
    assert first_error(log + ENDING) == error
