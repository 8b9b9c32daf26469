"""A Python index and a conda channel on loopback, with tiny packages under real names, and a locker that uses them."""

import hashlib
import html
import io
import json
import tarfile
import zipfile
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from packaging.utils import canonicalize_name

from plugins.module_utils.common.errors import TfrigError
from plugins.module_utils.generation.driver_names import library_that_needs
from plugins.plugin_utils.catalog.loader import shipped_catalog
from plugins.plugin_utils.config.hardware import parse_hardware
from plugins.plugin_utils.config.request import parse_request
from plugins.plugin_utils.config.settings import parse_settings
from plugins.plugin_utils.locker.create import Locker, kept_stack
from plugins.plugin_utils.locker.freshness import Freshness
from plugins.plugin_utils.resolver.model import NOTHING_DISCOVERED
from plugins.plugin_utils.resolver.resolve import resolve
from plugins.plugin_utils.sources.clients import Sources
from tests.support.mirror import Handler, Mirror

#: Older than every date that a test asks for.
LONG_AGO = "2015-01-01"
#: Recent enough to count as made for any TensorFlow that a test asks for.
RECENTLY = "2024-06-01"
#: What every lock may need, beside TensorFlow and uv.
BASICS = {
    "numpy": ["1.16.6", "1.19.5", "1.23.5", "1.26.4", "2.1.0"],
    "h5py": ["2.10.0"],
    "setuptools": ["80.0.0", "81.0.0", "82.0.0"],
    "wheel": ["0.45.0"],
    "tensorboard": ["2.15.2"],
}


@dataclass(frozen=True)
class Upload:
    content: bytes
    day: str = RECENTLY
    pythons: str = ""


def metadata(name, version, needs):
    requires = "".join(f"Requires-Dist: {line}\n" for line in needs)
    return f"Metadata-Version: 2.2\nName: {name}\nVersion: {version}\n{requires}"


@cache
def tiny_wheel(name, version, needs=(), tag="py3-none-any", code="", links=()):
    """Return the name and the bytes of a wheel."""
    stem = f"{name.replace('-', '_')}-{version}"
    members = {
        "module.py": code,
        f"{stem}.dist-info/METADATA": metadata(name, version, needs),
        f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        f"{stem}.dist-info/RECORD": "",
        **{f"part{number}.so": library_that_needs(soname) for number, soname in enumerate(links)},
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path, text in members.items():
            archive.writestr(zipfile.ZipInfo(path), text)
    return f"{stem}-{tag}.whl", content.getvalue()


class RegistryPages(Handler):
    def answer(self, path):
        registries = self.mirror
        kind, _, rest = path.strip("/").partition("/")
        if kind == "simple" and rest in registries.uploads:
            self.reply("text/html", "".join(map(self.anchor, registries.uploads[rest].items())).encode())
        elif kind == "conda" and rest.endswith("/repodata.json"):
            subdir = rest.partition("/")[0]
            records = registries.conda_records if subdir == "linux-64" else {}
            self.reply("application/json", json.dumps({"info": {"subdir": subdir}, "packages.conda": records}).encode())
        elif kind == "files":
            super().answer(path)
        else:
            self.send_error(404)

    def anchor(self, entry):
        file, upload = entry
        fragment = f"#sha256={hashlib.sha256(upload.content).hexdigest()}" if self.mirror.hashes else ""
        facts = f'data-upload-time="{upload.day}T00:00:00Z" data-size="{len(upload.content)}"'
        if upload.pythons:
            facts += f' data-requires-python="{html.escape(upload.pythons)}"'
        return f'<a href="/files/{file}{fragment}" {facts}>{file}</a>\n'

    def reply(self, content_type, body):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_HEAD(self):
        self.send_response(200 if self.path.startswith("/files/") else 404)
        self.end_headers()


class Registries(Mirror):
    """Has every release of TensorFlow that the catalog knows, each of which needs only NumPy."""

    def __init__(self, handler=RegistryPages):
        super().__init__(handler=handler)
        self.uploads = {}
        self.conda_records = {}
        catalog = shipped_catalog()
        for release in catalog.releases:
            for name in ("tensorflow", "tensorflow-cpu"):
                self.publish(name, release, ["numpy"], day=LONG_AGO)
        for name, versions in BASICS.items():
            for version in versions:
                self.publish(name, version, day=LONG_AGO)
        self.publish("uv", installer_version("uv"))
        self.publish_conda("micromamba", installer_version("micromamba"))
        for series in catalog.pythons:
            self.publish_conda("python", f"{series}.9")

    def publish(self, name, version, needs=(), tag="py3-none-any", code="", day=RECENTLY, links=(), pythons=""):
        """Publish a wheel, and return its bytes."""
        file, content = tiny_wheel(name, version, tuple(needs), tag, code, tuple(links))
        self._upload(name, file, Upload(content, day, pythons))
        return content

    def publish_source(self, name, version, files, day=RECENTLY, pythons=""):
        """Publish a source package whose dependencies can be read without a build."""
        stem = f"{name.replace('-', '_')}-{version}"
        content = io.BytesIO()
        with tarfile.open(fileobj=content, mode="w:gz") as archive:
            for path, text in {"PKG-INFO": metadata(name, version, ()), "setup.py": "", **files}.items():
                member = tarfile.TarInfo(f"{stem}/{path}")
                member.size = len(text)
                member.mtime = datetime.fromisoformat(day).timestamp()
                archive.addfile(member, io.BytesIO(text.encode()))
        self._upload(name, f"{stem}.tar.gz", Upload(content.getvalue(), day, pythons))

    def publish_conda(self, name, version, depends=()):
        """List a conda package. Locking never fetches one, so it has no file."""
        file = f"{name}-{version}-0.conda"
        self.conda_records[file] = {
            "name": name,
            "version": version,
            "build": "0",
            "build_number": 0,
            "depends": list(depends),
            "subdir": "linux-64",
            "size": 1,
            "sha256": hashlib.sha256(file.encode()).hexdigest(),
        }

    def _upload(self, name, file, upload):
        self.uploads.setdefault(canonicalize_name(name), {})[file] = upload
        self.files[file] = upload.content


def installer_version(name):
    return shipped_catalog().platform.installers[name].version


class Project:
    """A directory whose requirements.txt is locked against the registries, for a CPU and TensorFlow 2.15."""

    def __init__(self, directory, registries):
        self.directory = directory
        self._registries = registries
        self._catalog = shipped_catalog()
        self._runs = 0
        #: The settings of a run, by their keys.
        self.run_settings = {}

    def lock(self, *lines, old=None, sibling=None, update=(), hardware=None, chosen=(), **settings):
        """Return the lock of these lines. `update` names the packages that may leave their pins in `old`.

        `chosen` has the keys of the groups that are asked for.
        """
        request = self._request(lines, settings).including(chosen)
        hardware = parse_hardware(None, hardware or {}, self._catalog)
        plan = resolve(request, hardware, self._catalog, kept_stack(old, request, update))
        locker = Locker(hardware, self._catalog, self._sources())
        return locker.lock_best(plan, request, old, sibling, update, bool(update), NOTHING_DISCOVERED)

    def refusal(self, *lines, **options):
        """Return the problem for which these lines get no lock."""
        try:
            self.lock(*lines, **options)
        except TfrigError as error:
            return error.problem
        raise AssertionError(f"{lines} were locked")

    def freshness(self, lock, *lines, **settings):
        return Freshness(lock, self._request(lines, settings), "x86_64", self._sources())

    def write_wheel(self, name, version, **options):
        """Write a wheel into the project's wheels/, and return its path from the project."""
        file, content = tiny_wheel(name, version, **options)
        (self.directory / "wheels").mkdir(exist_ok=True)
        (self.directory / "wheels" / file).write_bytes(content)
        return f"wheels/{file}"

    def _request(self, lines, settings):
        path = self.directory / "requirements.txt"
        path.write_text("\n".join(lines))
        given = {"tensorflow": "2.15", "wheel": "official", "requirements": str(path), "directory": str(self.directory)}
        return parse_request({key: value for key, value in (given | settings).items() if value}, self._catalog)

    def _sources(self):
        """Return the sources of one run, which has its own scratch directory."""
        self._runs += 1
        scratch = self.directory / f"scratch-{self._runs}"
        scratch.mkdir()
        mirrors = {"pypi": f"{self._registries.url}/simple", "conda": f"{self._registries.url}/conda"}
        given = {"tfrig_cache_dir": str(self.directory / f"cache-{self._runs}"), "tfrig_mirrors": mirrors}
        given |= {f"tfrig_{key}": value for key, value in self.run_settings.items()}
        return Sources(parse_settings(given, None, local=True), scratch)


def codes(lock):
    """Return the codes of a lock's warnings."""
    return [warning.code for warning in lock.warnings]


def file_of(lock, name):
    return next(file for file in lock.files if file.name == name)
