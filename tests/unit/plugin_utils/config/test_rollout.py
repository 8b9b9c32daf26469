import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.common.text import Setting, parts_of
from plugins.plugin_utils.config.rollout import Rollout, parse_rollout

HOSTS = list("abcdefg")


def code_of(check, *arguments):
    try:
        check(*arguments)
    except TfrigError as error:
        return error.problem.code
    return None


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
    assert code_of(rollout.check_batch, host, HOSTS, list(batch)) == (None if fits else "bad-value")


def test_the_refusal_of_a_batch_names_its_settings_and_the_serial_that_would_fit():
    with pytest.raises(TfrigError) as error:
        Rollout(canary=1).check_batch("c", HOSTS, HOSTS)
    assert Setting("canary") in parts_of(error.value.problem.message)
    assert '[1, "100%"]' in error.value.problem.fix


@pytest.mark.parametrize(
    ("rollout", "statuses", "goes_on"),
    [
        (Rollout(canary=1), {"a": "ok"}, True),
        (Rollout(canary=1), {"a": "pending"}, False),
        (Rollout(canary=1), {}, False),
        (Rollout(batch="2", max_failures=50), {"a": "ok", "b": "failed"}, True),
        (Rollout(batch="2", max_failures=49), {"a": "ok", "b": "failed"}, False),
        (Rollout(batch="30%"), {"a": "ok", "b": "stopped"}, False),
    ],
)
def test_a_batch_goes_on_only_if_those_before_it_allow(rollout, statuses, goes_on):
    assert code_of(rollout.check, "c", HOSTS, statuses.get) == (None if goes_on else "rollout-stopped")


def test_settings_are_taken_as_people_type_them():
    assert parse_rollout({}) == Rollout()
    assert parse_rollout({"canary": "yes", "batch": "25 %", "max_failures": "10%"}) == Rollout(1, "25%", 10)
