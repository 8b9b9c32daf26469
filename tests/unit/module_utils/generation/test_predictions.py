from math import inf, nan

import pytest

from plugins.module_utils.common.checks import OTHER_PREDICTIONS, Check
from plugins.module_utils.generation.predictions import with_comparisons


def answer(*values, is_random=False):
    return {"size": 32, "outputs": [{"shape": [len(values)], "values": list(values)}], "is_random": is_random}


def verdict(before, after):
    def run_in_live(sizes):
        assert sizes == {"model-net": after["size"]}
        return [Check("model-net", "passed", "", answer=before)]

    (check,) = with_comparisons([Check("model-net", "passed", "", answer=after)], run_in_live, 1e-4)
    return check


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (answer(100, 0.001), answer(100, 0.009)),
        (answer(nan, inf, 1), answer(nan, inf, 1)),
        (answer("cat"), answer("cat")),
        (answer(1, is_random=True), answer(2)),
        ({"size": 0, "error": "no"}, {"size": 0, "error": "no"}),
        ({}, answer(1)),
    ],
)
def test_these_agree(before, after):
    assert verdict(before, after).status == "passed"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (answer(100, 0), answer(100, 0.011)),
        (answer(1e-9), answer(2e-9)),
        (answer(0), answer(1e-3)),
        (answer(1, 2), answer(1, nan)),
        (answer(inf, 2), answer(1, 2)),
        (answer("cat"), answer("dog")),
        (answer(1, is_random=True), answer(1, 1)),
        (answer(1), answer(2, is_random=True)),
        (answer(1), {"size": 0, "error": "no"}),
    ],
)
def test_these_differ(before, after):
    check = verdict(before, after)
    assert (check.status, check.fault) == ("failed", OTHER_PREDICTIONS)


def test_with_no_live_generation_loading_is_enough():
    (check,) = with_comparisons([Check("model-net", "passed", "", answer=answer(1))], None, 0)
    assert (check.status, check.answer) == ("passed", {})
