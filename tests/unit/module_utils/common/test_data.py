from typing import Generic, TypeVar

import pytest

from plugins.module_utils.common.data import Data, DataEnum, dumps, loads
from plugins.module_utils.generation.ownership import Claim
from plugins.module_utils.ops.base import Host
from plugins.module_utils.ops.install import FindMissing
from tests.support.locks import sample_lock

T = TypeVar("T")


class SampleColour(DataEnum):
    RED = "red"
    GREEN = "green"


class SampleBox(Data, Generic[T]):
    content: T
    others: tuple[T, ...] | None = None


def test_a_request_arrives_as_it_was_sent():
    sent = [Host("/opt/tfrig"), FindMissing("default", sample_lock(), None, Claim("node", "a.lock.txt"))]
    received = loads(dumps(sent))
    assert received == sent
    assert isinstance(received[1].lock.files, tuple)


@pytest.mark.parametrize("others", [None, (), (SampleColour.GREEN,)])
def test_a_generic_class_arrives_with_its_enums(others):
    sent = SampleBox[SampleColour](SampleColour.RED, others)
    assert loads(dumps(sent)) == sent


def test_data_is_frozen():
    with pytest.raises(AttributeError):
        Host().dry = True


def test_two_classes_cannot_have_one_name():
    with pytest.raises(TypeError, match="Host"):
        type("Host", (Data,), {})


def test_an_enum_that_json_would_take_for_a_string_is_refused():
    with pytest.raises(TypeError, match="SampleWord"):

        class SampleWord(str, DataEnum):
            ONE = "one"
