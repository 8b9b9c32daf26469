"""The bar counts a file while it comes, and still once it has been unpacked and removed."""

from types import SimpleNamespace

from plugins.module_utils.net.cache import Cache
from plugins.module_utils.store.entries import content_id, entries_of
from plugins.plugin_utils.cli.download_counter import DownloadCounter
from plugins.plugin_utils.config.settings import parse_settings
from tests.support.locks import sample_lock


def test_the_count_follows_a_download_its_stream_and_its_entry(tmp_path):
    lock = sample_lock()
    file = lock.wheel
    given = {"tfrig_root": str(tmp_path), "tfrig_cache_dir": str(tmp_path / "cache")}
    count = DownloadCounter(
        parse_settings(given, None, local=True), [SimpleNamespace(lock=lock, downloads=[file.sha256])]
    )
    cache = Cache(tmp_path / "cache", tmp_path / "incoming" / content_id(lock))
    cache.partial(file).parent.mkdir(parents=True)
    seen = [count()]
    for path, size in ((cache.partial(file), 1), (cache.remainder(file), 2)):
        path.write_bytes(bytes(size))
        seen.append(count())
    cache.discard_all()
    (tmp_path / "store" / next(entry.name for entry in entries_of(lock) if entry.main == file)).mkdir(parents=True)
    assert [*seen, count()] == [(received, file.size) for received in (0, 1, 2, file.size)]
