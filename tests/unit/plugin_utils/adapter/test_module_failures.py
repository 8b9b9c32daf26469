import pytest

from plugins.module_utils.common.text import CONTROLLER, parts_of
from plugins.plugin_utils.adapter.module_failures import FIXES, Cause, cause_of, excerpt, module_failed

NO_SSH = "Unable to execute ssh command line on a controller: [Errno 2] No such file or directory: b'ssh'"
NO_SSHPASS = "to use the 'ssh' connection type with passwords or pkcs11_provider, you must install the sshpass program"


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (NO_SSH, Cause.NO_SSH),
        (NO_SSHPASS, Cause.NO_SSHPASS),
        ("Missing sudo password", Cause.SUDO),
        ("/bin/sh: 1: /usr/bin/python3: not found (exit status 127)", Cause.NO_PYTHON),
        ("pyenv: python3.13: command not found", Cause.PYTHON_SHIM),
        ("OSError: [Errno 28] No space left on device", Cause.DISK_FULL),
        ("ImportError: libssl.so.3 is too old", Cause.UNKNOWN),
    ],
)
def test_the_output_shows_the_cause(output, cause):
    assert cause_of(output) is cause
    assert module_failed(output).problem.fix == FIXES[cause]


@pytest.mark.parametrize("output", [NO_SSH, NO_SSHPASS])
def test_a_program_that_the_controller_lacks_is_not_blamed_on_the_host(output):
    assert CONTROLLER in parts_of(module_failed(output).problem.fix)


def test_a_long_output_is_cut_to_its_first_line_and_its_last_two():
    shown = excerpt("first\n\nsecond\nthird\nfourth\nfifth\n")
    assert [word for word in ("first", "second", "third", "fourth", "fifth") if word in shown] == [
        "first",
        "fourth",
        "fifth",
    ]
