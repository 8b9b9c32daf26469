import json
from collections import defaultdict

from plugins.plugin_utils.export.bill import bill_of_materials
from tests.support.locks import sample_lock


def test_each_file_is_a_component_with_the_url_of_its_registry():
    lock = sample_lock()
    bill = bill_of_materials("default", lock, defaultdict(lambda: ["MIT"]))
    components = {component["name"]: component for component in json.loads(bill)["components"]}
    assert components.keys() == {file.name for file in lock.files}
    assert components["python"]["purl"].startswith("pkg:conda/python@")
    assert components["six"]["purl"].startswith("pkg:pypi/six@")
    assert (components["six"]["scope"], components["uv"]["scope"]) == ("required", "excluded")
    assert bill == bill_of_materials("default", lock, defaultdict(lambda: ["MIT"]))
