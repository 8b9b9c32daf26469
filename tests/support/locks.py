from plugins.plugin_utils.lockfile.text import read_lock
from tests.support.playbooks import CHECKOUT

SAMPLE = CHECKOUT / "tests/fixtures/format-1.lock.txt"


def sample_lock():
    return read_lock(SAMPLE)
