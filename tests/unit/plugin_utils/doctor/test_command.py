"""Errors as real releases print them. tests/integration/test_any_repository.py runs the command too."""

import pytest

from plugins.module_utils.common.checks import Ran
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.doctor.command import command_findings
from plugins.plugin_utils.doctor.evidence import identify


@pytest.mark.parametrize(
    ("error", "told"),
    [
        ("ModuleNotFoundError: No module named 'tensorflow.contrib'", '`tfrig install` with tensorflow: "1.15"'),
        ("AttributeError: module 'tensorflow._api.v2.train' has no attribute 'Saver'", "1.1 to 1.15"),
        ("AttributeError: module 'numpy' has no attribute 'float'.\n`np.float` was a deprecated alias", "numpy<1.24"),
        ("ImportError: cannot import name 'imsave' from 'scipy.misc' (/x.py)", "scipy<1.3"),
        ("ModuleNotFoundError: No module named 'yaml'", "tfrig add pyyaml"),
        ("ModuleNotFoundError: No module named 'acme_private'", "If it is your own"),
        ("ValueError: A KerasTensor cannot be used as input to a TensorFlow function.", "TF_USE_LEGACY_KERAS"),
        ("ImportError: libGL.so.1: cannot open shared object file", "tfrig add --conda"),
        ("ValueError: bad marshal data (unknown type code)", "another Python"),
        ("KeyError: 'label'", None),
    ],
)
def test_the_last_error_is_explained(error, told, catalog):
    versions = {"tensorflow": "2.18.1", "numpy": "2.0.2", "scipy": "1.14.1"}
    packages = {name: {"version": version, "needs": [], "installer": "pip"} for name, version in versions.items()}
    inventory = {"packages": packages, "executable": "python", "legacy_keras": False}
    installed = identify(inventory, parse_hardware(None, {}, catalog), catalog)
    output = f"ImportError: No module named 'cv2'\nTraceback (most recent call last):\n  File \"a.py\"\n{error}\n"
    findings = command_findings(Ran("exited with status 1", output), installed, catalog)
    assert [told in str(finding.with_fix) for finding in findings] == ([True] if told else [])
