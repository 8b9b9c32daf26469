"""What is read from a project's source files, and what becomes of those that cannot be read."""

import json
import os

import pytest

from plugins.module_utils.common.errors import TfrigError
from plugins.plugin_utils.codebase import files, sources
from plugins.plugin_utils.codebase.mentions import read_mentions
from plugins.plugin_utils.codebase.reading import Codebase
from plugins.plugin_utils.codebase.sources import source_of
from tests.support.repositories import commit, write


@pytest.fixture
def read(tmp_path, catalog):
    return lambda content, cache=None: Codebase(write(tmp_path, content), [tmp_path], catalog, cache)


def notebook(*cells, **metadata):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells], "metadata": metadata})


@pytest.mark.parametrize(
    ("code", "needed"),
    [
        ("import tensorflow as tf\nslim = tf.contrib.slim\nslim.conv2d()", "tensorflow:contrib.slim.conv2d"),
        ("from scipy import misc\ndef f(): misc.imsave()", "scipy:misc.imsave"),
        ("import numpy as np\nclass A:\n  def f(self, t=np.float): pass", "numpy:float"),
        ("try:\n  import a\nexcept ImportError:\n  raise SystemExit", "a"),
        ("try:\n  import a\nexcept KeyError:\n  pass", "a"),
        ("try:\n  from a.b import X\nexcept ImportError:\n  from a.b.c import X", "a.b"),
        ("try:\n  import a.new as x\nexcept ImportError:\n  import a.old as x", "a"),
        ("for i in xrange(3): pass", "builtins:xrange"),
    ],
)
def test_a_name_that_the_code_needs(code, needed):
    assert needed in source_of([code.encode()]).needed


@pytest.mark.parametrize(
    "code",
    [
        "try:\n  import gone\nexcept ImportError:\n  pass",
        "try:\n  import a.gone\nexcept ImportError:\n  import a.gone_too",
        "try:\n  import gone\nexcept ImportError:\n  import other as gone",
        "try:\n  from .gone import x\nexcept ImportError:\n  from gone import x",
        "if is_installed:\n  try:\n    import gone.a\n  except ImportError:\n    import gone.b",
        "import tensorflow as tf\nif tf.__version__ < '2':\n  tf.gone()",
        "import tensorflow as tf\nif hasattr(tf, 'x'):\n  tf.gone",
        "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n  import gone",
        "import numpy as np\ndef f(np): np.gone",
        "import numpy as np\n'np.gone'  # np.gone",
    ],
)
def test_a_name_that_the_code_can_do_without(code):
    assert not [name for name in source_of([code.encode()]).needed if "gone" in name]


def test_own_modules_are_no_packages_even_with_a_well_known_name(read):
    codebase = read({"train.py": "import utils, yaml\nfrom datasets import voc", "utils.py": "", "datasets/voc.py": ""})
    assert list(codebase.third_party()) == [("train.py", "yaml")]


def test_a_name_that_the_project_sets_itself_is_not_needed(read):
    codebase = read({"a.py": "import numpy as np\nnp.float = float", "b.py": "import numpy as np\nnp.float(1)"})
    assert {name for _, name in codebase.third_party()} == {"numpy"}


def test_the_order_of_large_packages_follows_the_own_imports(read):
    needs = read(
        {"main.py": "import net\nimport triton", "net.py": "import keras", "b.py": "import cv2, torch"}
    ).needs()
    assert {name for name in needs.names if " then " in name} == {"tensorflow then triton", "cv2 then torch"}


def test_a_notebook_without_what_only_ipython_knows(read):
    cells = [
        "!pip install gym\n%matplotlib inline\nimport numpy as np",
        "%%bash\nimport nothing",
        "x = !ls\nnp.ones?\nnp.zeros(1)",
    ]
    (module,) = read({"a.ipynb": notebook(*cells, language_info={"version": "3.6.9"})}).modules.values()
    assert (module.names, module.source.fault) == (("numpy", "numpy:zeros"), "")
    assert (module.source.kernel, module.source.setup) == ("3.6", ("!pip install gym",))


def test_each_bad_file_is_named_and_stops_nothing(read, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "LARGEST_SOURCE", 200)
    (tmp_path / "loop.py").symlink_to("loop.py")
    (tmp_path / "round").symlink_to(".")
    os.mkfifo(tmp_path / "pipe.py")
    content = {
        "old.py": "import tensorflow as tf\nprint tf.Session()",
        "a.ipynb": "{",
        "big.py": "#" * 201,
        "b.py": b"\0",
    }
    modules = read(content).modules
    assert sorted(path for path, module in modules.items() if module.source.fault) == sorted(
        [*content, "loop.py", "pipe.py"]
    )
    assert "Python 2" in modules["old.py"].source.fault and "tensorflow:Session" in modules["old.py"].names


@pytest.mark.parametrize("has_git", [True, False])
def test_environments_and_ignored_files_are_not_read(has_git, read, tmp_path):
    content = {"a.py": "", "env/pyvenv.cfg": "", "env/x.py": "", "conda/conda-meta/history": "", "conda/y.py": ""}
    if has_git:
        commit(tmp_path, "2020-01-01", {".gitignore": "out/", "out/z.py": ""})
    assert list(read(content).modules) == ["a.py"]


def test_too_many_files_are_refused(read, monkeypatch):
    monkeypatch.setattr(files, "MOST_SOURCE_FILES", 2)
    with pytest.raises(TfrigError) as error:
        read({"a.py": "", "b.py": "", "c.py": ""})
    assert error.value.problem.code == "code-too-large"


def test_a_changed_file_is_read_again_despite_the_cache(read, tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    assert read({"a.py": "import one"}, cache).needs().names == ("one",)
    assert read({}, cache).needs().names == ("one",)
    assert read({"a.py": "import two"}, cache).needs().names == ("two",)


def test_the_repository_cannot_make_git_run_a_program(read, tmp_path):
    commit(tmp_path, "2020-01-01", {"a.py": ""})
    with (tmp_path / ".git/config").open("a") as config:
        config.write(f"[core]\nfsmonitor = touch {tmp_path}/ran\n")
    assert list(read({}).modules) == ["a.py"] and not (tmp_path / "ran").exists()


def test_a_readmes_list_of_dependencies_names_packages_unless_it_links_them(tmp_path, catalog):
    needs = "### Dependencies\n\nYou need these:\n* `wavinfo` 1.5\n* own (https://a.example/own)\n- [linked](x)"
    write(tmp_path, {"README.md": f"# Features\n* fast\n\n{needs}"})
    assert list(read_mentions(Codebase(tmp_path, [tmp_path], catalog)).packages) == ["wavinfo"]
