"""What gives way in a draft, on a small index on loopback."""

import pytest

from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.inference.project import ProjectReader
from plugins.plugin_utils.inference.trial import Trial
from plugins.plugin_utils.sources.clients import Sources
from tests.support.registries import Registries
from tests.support.repositories import write


@pytest.mark.parametrize(("needs", "packages"), [(["torch"], ["tqdm"]), ([], ["tabulate", "tqdm"])])
def test_a_package_that_is_imported_on_demand_is_added_unless_it_brings_a_large_one(tmp_path, catalog, needs, packages):
    code = "import tqdm, tensorflow\ndef show():\n    import tabulate"
    project = write(tmp_path / "project", {"a.py": code, "requirements.txt": "tensorflow==2.15.1\nnumpy"})
    with Registries() as index:
        index.publish("tabulate", "1.0", needs)
        index.publish("torch", "2.0")
        index.publish("tqdm", "1.0")
        mirrors = {"pypi": f"{index.url}/simple", "conda": f"{index.url}/conda"}
        settings = parse_settings({"tfrig_cache_dir": str(tmp_path), "tfrig_mirrors": mirrors}, None, local=True)
        trial = Trial(project, {}, parse_hardware(None, {}, catalog), catalog, Sources(settings, tmp_path))
        assert ProjectReader(trial, [], tmp_path).draft().settings["packages"] == packages
