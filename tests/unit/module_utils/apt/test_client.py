import subprocess
import sys

import pytest

from plugins.module_utils.apt.client import Apt
from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.text import Setting, parts_of

HOLD = "import fcntl, sys; f = open(sys.argv[1], 'w'); fcntl.lockf(f, fcntl.LOCK_EX); print(flush=True); input()"


@pytest.mark.skipif(sys.platform != "linux", reason="hosts run Linux")
def test_apts_lock_is_waited_for_and_its_holder_is_named(tmp_path):
    locks = (str(tmp_path / "lock"),)
    with subprocess.Popen(
        [sys.executable, "-c", HOLD, *locks], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        with pytest.raises(TfrigError, match=rf"process {holder.pid} \(python") as error:
            Apt(0, locks=locks).wait()
        assert error.value.problem.code == "apt-locked"
        assert Setting("apt_timeout") in parts_of(error.value.problem.fix)
        holder.stdin.write(b"\n")
        holder.stdin.flush()
        Apt(60, locks=locks).wait()
