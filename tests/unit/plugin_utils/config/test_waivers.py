import re

import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.plugin_utils.config.waivers import NAMES, parse_waivers
from tests.support.playbooks import CHECKOUT


def test_names_are_taken_as_people_type_them():
    assert parse_waivers("XLA, save_load mkl-dnn,gpu3-matmul gpu*-xla") == (
        *("gpu*-xla", "gpu3-matmul", "mkl_dnn", "save-load", "xla"),
    )


@pytest.mark.parametrize(("value", "said"), [(["ncl"], "Did you mean nccl?"), (True, "Give it a list")])
def test_a_check_that_does_not_exist_is_refused(value, said):
    with pytest.raises(TfrigError) as refused:
        parse_waivers(value)
    assert said in str(refused.value)


def test_every_check_of_the_manual_can_be_waived_and_no_other():
    tables = (CHECKOUT / "docs/verification.md").read_text().partition("## Waiving")[0]
    names = re.findall(r"`([\w-]+)`", " ".join(re.findall(r"^\| (`.*?) \|", tables, re.MULTILINE)))
    assert {name.replace("gpuN", "gpu0") for name in names} == {*NAMES, "tensorboard", "import-NAME"}
    assert parse_waivers(["import-pandas", "tensorflow_io"]) == ("import-pandas", "tensorflow-io")
