"""What a generation takes from the store, and what it costs."""

import json
import subprocess

from tests.support.small_stack import wheel

HEADER = "tensorflow/include/core/op.h"


def packages(box):
    return next(box.link.glob("lib/python*/site-packages"))


def test_the_headers_are_one_link_unless_another_wheel_adds_to_them(box):
    own = box.serve("core", "1", wheel("core", 1, {HEADER: "// op"}))
    box.install(1, more=[own])
    assert (packages(box) / "tensorflow/include").is_symlink() and (packages(box) / HEADER).read_text() == "// op"
    plugin = box.serve("plugin", "1", wheel("plugin", 1, {"tensorflow/include/core/plugin.h": ""}))
    box.install(1, more=[own, plugin])
    assert {path.name for path in (packages(box) / HEADER).parent.iterdir()} == {"op.h", "plugin.h"}
    assert not list(box.root.glob("store/*-core-1/**/plugin.h"))


def test_an_import_finds_its_bytecode_and_reads_no_source(box):
    files = {"lib/__init__.py": "", "lib/test/__init__.py": "", "lib/tests/test_lib.py": ""}
    box.install(1, more=[box.serve("lib", "1", wheel("lib", 1, files))])
    assert {path.parts[-3] for path in packages(box).glob("lib/**/*.pyc")} == {"lib", "test"}
    watch = "import sys; sys.addaudithook(lambda event, given: event == 'open' and print(given[0])); import lib.test"
    opened = subprocess.check_output([box.link / "bin/python", "-c", watch], env={}, text=True).splitlines()
    assert [path.rpartition(".")[2] for path in opened] == ["pyc", "pyc"]


def test_a_generation_that_has_not_recorded_its_size_is_measured(box):
    box.install(1)
    old = box.link.resolve()
    box.install(2)
    settings = {"keep": 0, **box.settings(2)}
    recorded = box.must("status", **settings)["report"]["reclaimable_bytes"]
    record = json.loads((old / ".tfrig/generation.json").read_text())
    assert record.pop("size") > 0
    (old / ".tfrig/generation.json").write_text(json.dumps(record))
    assert box.must("status", **settings)["report"]["reclaimable_bytes"] == recorded > 0
