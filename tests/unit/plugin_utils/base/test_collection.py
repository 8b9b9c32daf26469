import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.plugin_utils.base.collection import importing


def test_a_library_that_is_missing_is_named_with_the_way_to_install_it():
    with pytest.raises(TfrigError) as error, importing("no-such-package"):
        import no_such_module  # noqa: F401, PLC0415
    assert error.value.problem.code == "controller-package-missing"
    assert "no-such-package" in str(error.value.problem.message)
    assert "requirements.txt" in error.value.problem.fix
