"""What the lock's own uv does for each wheel."""

import io
import shlex
from dataclasses import replace

from plugins.module_utils.net.cache import Cache
from plugins.module_utils.store.entries import Entry, Kind
from plugins.module_utils.store.root import Root
from plugins.module_utils.store.store import Store
from tests.support.small_stack import wheel


def test_uv_asks_the_interpreter_about_itself_only_for_the_first_wheel(box, tmp_path):
    store = Store(Root(str(tmp_path / "root")))
    store.root.create()
    cache = Cache(tmp_path / "cache")
    installers = Store(Root(str(box.root))).installers(box.base, cache)
    log = tmp_path / "uv.log"
    logging_uv = tmp_path / "uv"
    logging_uv.write_text(
        f'#!/bin/sh\nRUST_LOG=trace exec {shlex.quote(str(installers.uv))} "$@" 2>> {shlex.quote(str(log))}\n'
    )
    logging_uv.chmod(0o755)
    for name in ("first", "second", "third"):
        content = wheel(name, 1, {f"{name}.py": ""})
        file = box.serve(name, "1", content)
        cache.add(file, io.BytesIO(content))
        entry = Entry(Kind.WHEEL, (file,))
        assert store.ensure(entry, replace(installers, uv=logging_uv))
        assert (store.path(entry) / f"site-packages/{name}.py").exists()
    assert log.read_text().count("Querying interpreter") == 1
