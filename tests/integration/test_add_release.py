import subprocess
import sys

import pytest

from tests.support.playbooks import CHECKOUT
from tools.add_release import table_of, text_of

SHIPPED = (CHECKOUT / "catalog/wheels.yml").read_text()


@pytest.mark.parametrize("release", ["1.1.0", pytest.param("2.22.0", marks=pytest.mark.long)])
def test_a_release_is_added_as_the_catalog_has_it(release, tmp_path):
    catalog = tmp_path / "wheels.yml"
    catalog.write_text(text_of({key: row for key, row in table_of(SHIPPED).items() if key[2] != release}))
    command = [sys.executable, "-m", "tools.add_release", "--catalog", catalog, release]
    assert f"+    {release}: [" in subprocess.check_output(command, cwd=CHECKOUT, text=True)
    assert catalog.read_text() == SHIPPED
