import contextlib

import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.plugin_utils.config.rollout import Rollout

HOSTS = list("abcdefg")


@pytest.mark.parametrize(
    ("rollout", "host", "batch", "fits"),
    [
        (Rollout(1), "a", "a", True),
        (Rollout(1), "c", "bcdefg", True),
        (Rollout(1), "c", "abcdefg", False),
        (Rollout(1, "2"), "e", "de", True),
        (Rollout(1, "2"), "e", "e", True),
        (Rollout(1, "2"), "e", "ef", False),
        (Rollout(max_failures=10), "e", "abcdefg", True),
    ],
)
def test_a_play_may_have_smaller_batches_than_a_host_asks_for_and_no_others(rollout, host, batch, fits):
    with contextlib.nullcontext() if fits else pytest.raises(TfrigError, match="group_vars/all"):
        rollout.check_batch(host, HOSTS, list(batch))
