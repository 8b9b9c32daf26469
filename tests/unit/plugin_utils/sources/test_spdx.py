import pytest
from cyclonedx.spdx import is_supported_id

from plugins.plugin_utils.sources.spdx import IDENTIFIERS, identifier_of


@pytest.mark.parametrize(
    ("name", "identifier"),
    [
        ("Apache 2.0", "Apache-2.0"),
        ("Apache License, Version 2.0", "Apache-2.0"),
        ("Apache v2", "Apache-2.0"),
        ("The MIT License (MIT)", "MIT"),
        ("3-Clause BSD License", "BSD-3-Clause"),
        ("Mozilla Public License 2.0 (MPL 2.0)", "MPL-2.0"),
        ("GNU General Public License v3 or later (GPLv3+)", "GPL-3.0-or-later"),
        ("BSD License", ""),
        ("Apache Software License", ""),
        ("GPLv3", ""),
        ("MIT OR Apache-2.0", ""),
        ("MIT-0", ""),
    ],
)
def test_only_a_name_with_one_meaning_gets_an_identifier(name, identifier):
    assert identifier_of(name) == identifier


def test_spdx_knows_each_identifier():
    assert all(map(is_supported_id, IDENTIFIERS.values()))
