import io
from types import SimpleNamespace

from plugins.module_utils.common.fs import sha256_of
from plugins.module_utils.common.lock import LockedFile
from plugins.plugin_utils.config.request import Request
from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.sources.clients import Sources
from plugins.plugin_utils.sources.licences import licences_of
from tests.support.apt_repository import build_deb
from tests.support.mirror import Mirror
from tests.support.small_stack import wheel

COPYRIGHT = b"""Format: https://www.debian.org/doc/packaging-manuals/copyright-format/1.0/

Files: *
Copyright: 2020 Acme
License: Zlib
"""


def test_a_licence_is_read_from_each_kind_of_file_and_one_that_has_none_is_a_warning(tmp_path):
    path = build_deb(tmp_path, "libacme", "1.0", {"usr/share/doc/libacme/copyright": COPYRIGHT})
    deb = LockedFile("libacme", "1.0", "linked", "debian", path.name, path.stat().st_size, sha256_of(path))
    with Mirror() as mirror:
        stated = mirror.add("stated", wheel("stated", "1.0", {}, more="License-Expression: MIT\n"))
        silent = mirror.add("silent", wheel("silent", "1.0", {}))
        given = {"tfrig_cache_dir": str(tmp_path / "cache"), "tfrig_mirrors": {"pypi": f"{mirror.url}/simple"}}
        sources = Sources(parse_settings(given, None, local=True), tmp_path)
        sources.cache.add(deb, io.BytesIO(path.read_bytes()))
        licences, warnings = licences_of(SimpleNamespace(files=(deb, stated, silent)), Request(), sources)
    assert licences == {deb.sha256: ["Zlib"], stated.sha256: ["MIT"], silent.sha256: []}
    assert [warning.code for warning in warnings] == ["licence-unknown"]
