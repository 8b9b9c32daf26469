"""ROOT is moved, copied and restored as admins do it."""

import shutil
import subprocess
from dataclasses import replace

from tests.support.small_stack import TRAIN


def generations(box):
    return sorted(path.name for path in (box.root / "generations/default").glob("[0-9]*"))


def test_a_copy_a_link_and_a_move(new_box):
    box = new_box()
    box.install(1)
    other = box.root.with_name("larger disk")

    subprocess.run(["cp", "-r", box.root, other], check=True)  # Every file has a new time.
    shutil.rmtree(box.root)
    other.rename(box.root)
    assert "Install" not in box.install(1)["calls"] and generations(box) == ["1"]
    assert (box.link / "bin/python").stat().st_mtime < 10**9

    box.root.rename(other)
    box.root.symlink_to(other)
    assert "Switch" not in box.install(1)["calls"] and box.trains() == 1

    box.root.unlink()
    moved, requests = replace(box, root=other), len(box.mirror.requests)
    moved.install(1)
    assert moved.trains() == 1 and generations(moved) == ["1", "2"]
    assert all("linux-64" in path or "noarch" in path for path, _ in box.mirror.requests[requests:]), "only Python"
    ask = "import ssl; print(ssl.get_default_verify_paths().openssl_cafile)"
    assert subprocess.check_output([moved.link / "bin/python", "-c", ask], env={}, text=True).startswith(str(other))
    assert (
        str(other) in (other / "modules/tfrig/default/live").read_text().replace("\\", "")
        and "Switch" not in moved.install(1)["calls"]
    )


def test_a_bash_that_outlives_its_generation_goes_on_with_the_live_one(box):
    box.install(11)
    train = f'python -B -c "{TRAIN}"'
    script = f'. "$0/bin/activate"; {train}; read -r; {train}; deactivate; ! shopt -q checkhash'
    with subprocess.Popen(
        ["bash", "-c", script, box.link], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as bash:
        assert bash.stdout.readline() == "trained 11\n"
        old = box.link.resolve()
        box.install(12)
        box.must("gc", keep=0)
        assert not old.exists() and bash.communicate("\n")[0] == "trained 12\n" and bash.returncode == 0
