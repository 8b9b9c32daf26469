from tools.conda_names import FROM_RECIPES, renames


def entry(conda_name, pypi_name, source=FROM_RECIPES):
    return {"conda_name": conda_name, "pypi_name": pypi_name, "mapping_source": source}


def test_the_tool_takes_only_renames_that_are_certain():
    entries = [
        entry("python-fast", "Fast"),
        entry("flow", "maker-flow"),
        entry("same_name", "same-name"),
        entry("editor", "0164e082b29777fbc56c"),
        entry("lit-nlp", "lit"),
        entry("driver", "driver-binary", source="static"),
        entry("client-py", "client", source="static"),
        entry("py-both", "both"),
        entry("py-both", "both2"),
    ]
    assert renames(entries) == {"client-py": "client", "flow": "maker-flow", "python-fast": "fast"}
