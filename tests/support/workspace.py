"""A source archive with TensorFlow's targets, which Bazel builds in seconds.

python -m tests.support.workspace ARCHIVE      writes one whose wheel is the real TensorFlow and a compiled library
"""

import sys
import tempfile
from pathlib import Path

from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.sources.clients import Sources
from plugins.plugin_utils.sources.pypi import Target, pypi_files
from tests.support.apt_repository import build_tarball
from tests.support.playbooks import CHECKOUT
from tests.support.small_stack import wheel

DIRECTORY, PACKAGE = CHECKOUT / "tests/fixtures/workspace", "tensorflow/tools/pip_package"
RELEASE = "2.19.1"


def source_archive(path, base=None, marker=None, release=RELEASE):
    """`base` is the name and the bytes of the wheel that the build adds to; by default one that holds nothing."""
    files = {
        str(each.relative_to(DIRECTORY)): each.read_bytes() for each in sorted(DIRECTORY.rglob("*")) if each.is_file()
    }
    name, content = base or (
        f"tensorflow-{release}-py3-none-any.whl",
        wheel("tensorflow", release, {"tensorflow/__init__.py": ""}),
    )
    files |= {f"{PACKAGE}/{name}": content, **({f"{PACKAGE}/marker.cc": marker} if marker else {})}
    path.parent.mkdir(parents=True, exist_ok=True)
    return build_tarball(path, {f"tensorflow-{release}/{name}": content for name, content in files.items()})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sources = Sources(parse_settings({"tfrig_cache_dir": scratch}, None, local=True), Path(scratch))
        (file,) = pypi_files({"tensorflow-cpu": RELEASE}, {}, Target("3.12", "x86_64", "2.31"), sources)
        sources.fetch([file])
        source_archive(Path(sys.argv[1]), (file.file, sources.cache.path(file).read_bytes()))
