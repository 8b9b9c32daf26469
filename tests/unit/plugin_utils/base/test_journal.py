from plugins.plugin_utils.base.journal import OUTER_JOURNAL, Journal


def test_it_takes_back_its_own_writes_and_leaves_everyone_elses(tmp_path, monkeypatch):
    (locks := tmp_path / "locks").mkdir()
    for name in ("rewritten", "edited since"):
        (locks / name).write_text("before")
    monkeypatch.setenv(OUTER_JOURNAL, str(tmp_path / "of the command"))
    for name in ("rewritten", "rewritten", "edited since", "new"):
        Journal(tmp_path / "of a task").write(locks / name, (locks / name).name.encode())
    (locks / "edited since").write_text("the user's")
    (locks / "another's").write_text("theirs")
    Journal(tmp_path / "of the command").undo()
    left = {path.name: path.read_text() for path in locks.iterdir()}
    assert left == {"rewritten": "before", "edited since": "the user's", "another's": "theirs"}
