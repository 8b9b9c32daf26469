import pytest

from plugins.plugin_utils.sources.sdist import headers_included, needs_of
from tests.support.apt_repository import build_tarball

#: Its files -> what it needs and does not declare, and whether it holds C.
CASES = [
    ({"setup.py": "from Cython.Build import cythonize\nimport numpy as np", "a.pyx": ""}, ["cython", "numpy"], True),
    ({"setup.py": "", "a.pyx": ""}, ["cython"], True),
    ({"setup.py": "try:\n    import Cython, torch\nexcept ImportError: pass", "a.pyx": "", "a.c": ""}, [], True),
    ({"setup.py": "import numpydoc\r\nimport tensorflow as tf\r\n", "tests/a.c": ""}, ["tensorflow"], False),
    ({"setup.py": "from setuptools import setup, Feature"}, ["setuptools<46"], False),
    ({"setup.py": "extra['use_2to3'] = True"}, ["setuptools<58"], False),
    ({"setup.py": "setup(use_2to3=False)", "docs/setup.py": "import scipy"}, [], False),
]


def needs(files, directory):
    return needs_of(build_tarball(directory / "a.tar", {f"a-1/{name}": text.encode() for name, text in files.items()}))


@pytest.mark.parametrize(("files", "undeclared", "has_c"), CASES)
def test_what_its_files_show(files, undeclared, has_c, tmp_path):
    found = needs(files, tmp_path)
    assert (found.undeclared, found.has_c) == (undeclared, has_c)


def test_what_it_declares(tmp_path):
    files = {"pyproject.toml": '[build-system]\nrequires = ["cython>=3"]', "setup.py": "setup(setup_requires=['pbr'])"}
    assert needs(files, tmp_path).declared == ["cython>=3", "pbr"]


def test_the_headers_that_it_includes_and_does_not_have(tmp_path):
    files = {"a.cpp": b'#include <zlib.h>\n# include "own.h"', "x/own.h": b"", "tests/b.c": b"#include <lzma.h>"}
    archive = build_tarball(tmp_path / "a.tar", {f"a-1/{name}": content for name, content in files.items()})
    assert headers_included(archive) == {"zlib.h"}
