import json
from dataclasses import replace

from plugins.module_utils.common.data import dumps, loads
from plugins.module_utils.common.errors import Problem
from plugins.module_utils.common.lock import Lock
from plugins.module_utils.common.text import CONTROLLER, Set, Words, text
from tests.support.locks import sample_lock

WARNING = Problem("sample", text("It ran on ", CONTROLLER, "."), text(Set("wheel", "intel"), "."))


def test_a_locks_warnings_are_stored_as_plain_strings():
    lock = replace(sample_lock(), warnings=(WARNING,))
    assert lock.to_data()["warnings"] == [WARNING.worded(Words())]


def test_a_lock_that_is_read_back_equals_the_one_that_was_made():
    lock = replace(sample_lock(), warnings=(WARNING,))
    assert Lock.from_data(json.loads(json.dumps(lock.to_data()))) == lock
    assert loads(dumps(lock)) == lock
