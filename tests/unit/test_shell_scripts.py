"""The tests' own scripts run under `sh -e`, which ignores the status of a command that starts with `!`."""

import re

from tests.support.playbooks import CHECKOUT

#: A negation that more commands follow, with nothing to test its status.
IGNORED_NEGATION = re.compile(r"""(?:["']|; |^\s*)! [a-z](?:(?!&&|\|\|).)*?[^\\]["']?; (?!import|ctypes)[a-z]+ """)


def test_no_script_has_a_negation_that_cannot_fail():
    assert IGNORED_NEGATION.search('shell("' + '! command -v cc; useradd tester")')
    paths = (
        path for top in ("tests", "molecule") for kind in ("py", "sh") for path in CHECKOUT.glob(f"{top}/**/*.{kind}")
    )
    lines = (line for path in paths if path.name != "test_shell_scripts.py" for line in path.read_text().splitlines())
    assert list(filter(IGNORED_NEGATION.search, lines)) == []
