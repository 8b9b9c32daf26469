"""A snapshot must find all that a comparison with the manifests finds."""

import os
import shutil
import time

import pytest

from plugins.module_utils.store import manifest, snapshot
from plugins.module_utils.store.root import Root
from plugins.module_utils.store.store import Store


def rewrite(path, text):
    path.chmod(0o644)
    path.write_text(text)
    path.chmod(0o444)


def keeping_times(directory, change):
    """As rsync and tar do."""
    before = directory.stat()
    change()
    os.utime(directory, ns=(before.st_atime_ns, before.st_mtime_ns))


def replace_with_a_link(path):
    path.unlink()
    path.symlink_to("/etc/hostname")


CHANGES = {
    "edited": lambda top: rewrite(top / "lib/a.py", "xyz"),
    "cut, with its time": lambda top: keeping_times(top / "lib/a.py", lambda: rewrite(top / "lib/a.py", "")),
    "writable": lambda top: (top / "lib/a.py").chmod(0o644),
    "removed": lambda top: keeping_times(top / "lib", (top / "lib/a.py").unlink),
    "added": lambda top: keeping_times(top / "lib", (top / "lib/new.py").touch),
    "added where there was no file": lambda top: keeping_times(top / "empty", (top / "empty/new.py").touch),
    "a link for a file": lambda top: replace_with_a_link(top / "lib/a.py"),
    "another link": lambda top: replace_with_a_link(top / "link"),
    "no directory": lambda top: shutil.rmtree(top / "lib"),
    "no manifest": lambda top: (top / ".tfrig/manifest.json").unlink(),
    "an empty manifest": lambda top: (top / ".tfrig/manifest.json").write_text(""),
}


@pytest.fixture
def tops(tmp_path):
    generation, entry = tmp_path / "generations/default/1", tmp_path / "store/entry"
    for top in (entry, generation):
        (top / "lib").mkdir(parents=True)
        (top / "empty").mkdir()
        (top / "link").symlink_to("lib/a.py")
    (entry / "lib/a.py").write_text("abc")
    os.link(entry / "lib/a.py", generation / "lib/a.py")
    manifest.seal(entry)
    manifest.seal(generation)
    time.sleep(0.03)  # A tick of the kernel's clock.
    return generation, entry


def drift(tops, renew=False, **options):
    return Store(Root(str(tops[1].parents[1])), **options).drift_since_snapshot(*tops, renew=renew)


@pytest.mark.parametrize("where", [0, 1], ids=["generation", "entry"])
@pytest.mark.parametrize("change", CHANGES)
def test_each_change_is_found_and_stays_found(change, where, tops, tmp_path):
    assert drift(tops, renew=True) == [] and snapshot.is_current(tmp_path, tops)
    CHANGES[change](tops[where])
    time.sleep(0.03)
    assert drift(tops, renew=True) == drift(tops) == Store(Root(str(tmp_path))).drift(*tops) != []


def test_it_outlives_the_links_of_another_generation_and_spares_the_manifests(tops, tmp_path, monkeypatch):
    drift(tops, renew=True)
    os.link(tops[1] / "lib/a.py", tmp_path / "another")
    monkeypatch.delattr(manifest, "drift")
    assert drift(tops) == []


def test_it_has_no_say_where_contents_are_compared(tops):
    drift(tops, renew=True)
    keeping_times(tops[0] / "lib/a.py", lambda: rewrite(tops[0] / "lib/a.py", "xyz"))
    assert f"changed {tops[0]}/lib/a.py" in drift(tops, check_hashes=True)


def test_a_run_that_only_reads_leaves_none(tops):
    assert drift(tops) == drift(tops, renew=True, dry=True) == [] and not (tops[0] / snapshot.SNAPSHOT).exists()


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"tops": 1, "state": 1, "listing": 1}'])
def test_a_damaged_one_is_taken_anew(text, tops, tmp_path):
    (tops[0] / snapshot.SNAPSHOT).write_text(text)
    assert drift(tops, renew=True) == [] and snapshot.is_current(tmp_path, tops)
