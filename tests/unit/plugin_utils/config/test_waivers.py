import pytest

from plugins.module_utils.common.suites import check_names
from plugins.module_utils.common.text import Setting
from plugins.plugin_utils.config.values import BadValueError
from plugins.plugin_utils.config.waivers import parse_waivers


def test_names_are_taken_as_people_type_them():
    expected = ("gpu*-xla", "gpu3-matmul", "mkl_dnn", "save-load", "xla")
    assert parse_waivers("XLA, save_load mkl-dnn,gpu3-matmul gpu*-xla") == expected


@pytest.mark.parametrize(("value", "advice"), [(["ncl"], "Did you mean nccl?"), (True, "Give it a list")])
def test_a_check_that_does_not_exist_is_refused(value, advice):
    with pytest.raises(BadValueError) as refused:
        parse_waivers(value)
    assert refused.value.subject == Setting("skip_checks")
    assert advice in refused.value.problem.fix


def test_every_check_of_a_suite_a_package_or_a_companion_can_be_waived():
    assert set(parse_waivers(list(check_names()))) == set(check_names())
    assert parse_waivers(["import-pandas", "tensorflow_io"]) == ("import-pandas", "tensorflow-io")
