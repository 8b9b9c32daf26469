"""The controller's way to the registries: their URLs, and an environment for the clients that ask them."""

from __future__ import annotations

import copy
import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...module_utils.apt.sources import debian_mirror
from ...module_utils.common.errors import TfrigError
from ...module_utils.common.file_sources import CONDA, DEBIAN, PYPI
from ...module_utils.common.formatting import human_size, last_lines
from ...module_utils.common.fs import explained_os_errors, locked, remove
from ...module_utils.common.lock import LockedFile
from ...module_utils.common.text import CONTROLLER, Setting, Text, text
from ...module_utils.net.cache import CACHE_DIR, Cache
from ...module_utils.net.client import CA_VARIABLES, Client, Network, UnreachableError, mirror_setting
from ...module_utils.net.fetcher import Fetcher, Transfer
from ..base.collection import find_uv, importing, missing_package
from ..base.progress import Progress, TimeIsUpError
from ..base.threads import Answers
from ..catalog.compiling import SourcePackage
from ..catalog.loader import shipped_catalog
from ..config.requirements import without_login
from ..config.secrets import hide_tokens_in
from ..config.settings import Settings
from ..lockfile.bundle import Bundle
from ..project.model import Index
from .certificates import read_ca_bundle, system_certificates
from .logins import with_login
from .user_config import CHANNEL, UserConfig, read_user_config

if TYPE_CHECKING:
    from .releases import Releases
    from .source_choices import SourceChoices

#: uv gets only these of its variables. The others could change what it resolves.
UV_VARIABLES = ("UV_HTTP_RETRIES", "UV_HTTP_CONNECT_TIMEOUT", "UV_CONCURRENT_DOWNLOADS")
CLIENT_SECONDS = 900
PROGRESS_SECONDS = 20


def _no_releases(_name: str, _python: str) -> Releases:
    from .releases import Releases  # noqa: PLC0415  It imports this module.

    return Releases(())


@dataclass(frozen=True)
class UvIndexes:
    """What uv is told of the user's indexes."""

    #: They are asked in this order, and before the usual index unless that is among them.
    order: list[Index] = field(default_factory=list)
    #: Returns, for a Python series, the index of each package that may come from only one.
    pins: Callable[[str], dict[str, Index]] = lambda _python: {}
    #: Returns what the index that serves a package says of it, given its name and a Python series. Without
    #: that, nothing comes as source.
    releases: Callable[[str, str], Releases] = _no_releases


class Sources:
    """The sources of files, as one host's run reaches them from the controller.

    A source's URL is its mirror in the settings or in those of pip, uv or conda, and else its client's own.
    """

    def __init__(
        self,
        settings: Settings,
        scratch: Path,
        bundle: Bundle | None = None,
        debian_mirror: Callable[[], str | None] = debian_mirror,
        fetches_for_hosts: bool = False,
        run_dir: Path | None = None,
    ) -> None:
        self._settings = settings
        self._debian_mirror = debian_mirror
        self.scratch = scratch
        #: Where there is a bundle, it is the only source.
        self.bundle = bundle
        self.fetches_for_hosts = fetches_for_hosts
        self.lock_timeout = settings.lock_timeout
        #: In this directory the hosts of one run note which cached files have been checked.
        self._checked = run_dir or scratch
        self.indexes = UvIndexes()
        #: For each source package, what its setup.py needs and does not declare.
        self.undeclared: dict[str, list[str]] = {}
        #: What each wheel needs whose metadata uv cannot read, by its package and version.
        self.mended: dict[tuple[str, str], SourcePackage] = {}
        #: The source packages with which each set of requirements has last resolved.
        self.source_choices: dict[Hashable, SourceChoices] = {}
        self.progress = Progress()
        #: What uv and rattler have answered in this run.
        self.answers = Answers()

    @cached_property
    def config(self) -> UserConfig:
        """What pip, uv and conda are told. It is read at first use, so that a mistake there blocks no rollback."""
        project = self._settings.project
        return read_user_config(project.directory if project else None)

    @cached_property
    def mirrors(self) -> dict[str, str]:
        """The URLs that the user has chosen, by source."""
        configured = {PYPI.name: self.config.index, CONDA.name: self.config.channel} | self._settings.mirrors
        return {source: hide_tokens_in(url) for source, url in configured.items() if url}

    @cached_property
    def _urls(self) -> dict[str, str]:
        return dict(self.mirrors)

    @property
    def _proxy(self) -> str | None:
        return self._settings.proxy or self.config.proxy or None

    @property
    def cache(self) -> Cache:
        return Cache(self._settings.cache_dir)

    def is_cached(self, file: LockedFile) -> bool:
        """Return whether the controller's cache has the file. Its hash is checked once in a run."""
        marker = self._checked / f"{file.sha256}.checked"
        if not marker.exists() and self.cache.has_intact(file):
            marker.touch()
        return marker.exists() and self.cache.path(file).exists()

    def fetch(self, files: Iterable[LockedFile], say: Callable[[Text], None] | None = None) -> None:
        """Download files into the controller's cache. Where several hosts need one, the others wait for the first."""
        missing = {file: Transfer() for file in files if not self.is_cached(file)}
        network = self.network({file.source for file in missing})
        total = sum(file.size for file in missing)
        while True:
            waiting = {file: each for file, each in missing.items() if not (each.done or self.is_cached(file))}
            if not waiting:
                return
            if say:
                received = sum(map(self.cache.received, missing))
                say(text(CONTROLLER, f" has fetched {human_size(received)} of {human_size(total)}"))
            Fetcher(self.cache, network, PROGRESS_SECONDS).fetch(waiting)

    @contextmanager
    def connecting_early(self) -> Iterator[None]:
        """Find the index and load the certificates in the background, for a block that is likely to download."""
        if not self.bundle:
            self.answers.prepare(lambda: Client(self.network([PYPI.name]), PYPI.name))
        try:
            yield
        finally:
            self.answers.wait()

    def with_url(self, source: str, url: str) -> Sources:
        """Return a copy in which a source has this URL."""
        other = copy.copy(self)
        other._urls = {**self._urls, source: url}
        return other

    def with_indexes(self, indexes: UvIndexes) -> Sources:
        """Return a copy whose uv asks these indexes."""
        other = copy.copy(self)
        other.indexes = indexes
        return other

    def is_usual_index(self, url: str) -> bool:
        """Return whether a URL is that of the index that uv has built in, or of the user's mirror of it."""
        usual = (self._built_in_index, self._urls.get(PYPI.name, ""))
        return without_login(url).rstrip("/") in (without_login(each).rstrip("/") for each in usual)

    @property
    def _built_in_index(self) -> str:
        return self.answers.get("the built-in index", self._ask_for_built_in_index)

    def _ask_for_built_in_index(self) -> str:
        plain = self.with_indexes(UvIndexes())
        plain._urls = {}
        listed = plain.uv(["--emit-index-url", "--offline", "-"]).stdout
        return listed.partition("--index-url ")[2].split()[0]

    def uv_table(self, index: Index) -> dict[str, Any]:
        """Return an index as an entry of uv's `index` setting."""
        url = self._with_login(index.place or self.url(PYPI.name))
        return {"url": url, "format": "flat" if index.is_flat else "simple"}

    def _with_login(self, url: str) -> str:
        return with_login(url, self.config.uses_keyring, is_chosen=url in self.mirrors.values())

    def first_fetch(self, file: LockedFile, url: str) -> LockedFile:
        """Download a file whose hash is not known yet, and return it with the hash that it has."""
        with explained_os_errors(CACHE_DIR):
            return Fetcher(self.cache, self.network([file.source])).fetch_unknown(file, url)

    def url(self, source: str) -> str:
        """Return the URL of a source, which may hold a password."""
        if source not in self._urls:
            self._urls[source] = self._default_url(source)
        return self._urls[source]

    def _default_url(self, source: str) -> str:
        """Return the URL of a source that has no mirror. A registry's comes from its own client."""
        if source == PYPI.name:
            return self._built_in_index
        if source == CONDA.name:
            return str(self.ask_rattler("url")["found"])
        if source != DEBIAN.name:
            return shipped_catalog().vendor_urls[source]
        if url := self._debian_mirror():
            return url
        message = "This needs Debian's packages, and apt's sources name no mirror of them."
        fix = text("Give ", mirror_setting(source), " the directory that has dists.")
        raise TfrigError("registry-unreachable", message, fix)

    def network(self, sources: Iterable[str]) -> Network:
        """Return what a fetcher needs to reach these sources.

        Hosts add its certificates to their own, and use their own proxy unless the settings have one.
        """
        urls = {source: self._with_login(self.url(source)) for source in sources}
        if not urls:
            return Network()
        config = self.config
        return Network(
            urls, self._proxy, self.certificates, config.unchecked, config.client_certificate, config.timeout
        )

    def uv(
        self,
        arguments: list[str],
        verb: str = "pip compile --no-header",
        variables: dict[str, str] | None = None,
        python: str = sys.executable,
    ) -> subprocess.CompletedProcess[str]:
        """Run uv in the scratch directory, with `python` for any setup.py."""
        return self._run_uv([*verb.split(), f"--python={python}", *arguments], self._uv_settings(), None, variables)

    def compile(
        self,
        arguments: list[str],
        files: dict[str, str],
        python: str = sys.executable,
        metadata: Iterable[SourcePackage] = (),
    ) -> subprocess.CompletedProcess[str]:
        """Run `uv pip compile` in a directory that has these files. A question is put to uv only once in a run.

        `metadata` says what some source packages need, so that uv does not build them.
        """
        command = ["pip", "compile", "--no-header", f"--python={python}", *arguments]
        settings = self._uv_settings(metadata)
        question = json.dumps([command, files, settings, self.mirrors.get(PYPI.name)])
        return self.answers.get(question, lambda: self._run_uv(command, settings, files))

    def _run_uv(
        self,
        arguments: list[str],
        settings: dict[str, Any],
        files: dict[str, str] | None,
        variables: dict[str, str] | None = None,
    ) -> subprocess.CompletedProcess[str]:
        """Run uv, among `files` if there are any. An index's URL may hold a password, so it is never an argument."""
        directory = Path(tempfile.mkdtemp(dir=self.scratch))
        for name, content in {**(files or {}), "settings.toml": toml_text(settings)}.items():
            (directory / name).write_text(content, "utf-8")
        program = self.answers.get("uv", find_uv)  # Two threads must not look for it at once.
        command = [program, f"--config-file={directory / 'settings.toml'}", "--no-progress", "--color=never"]
        command += ["--no-python-downloads", "--system-certs", f"--cache-dir={self._settings.cache_dir / 'uv'}"]
        index = {"UV_DEFAULT_INDEX": self._with_login(self._urls[PYPI.name])} if PYPI.name in self._urls else {}
        start = directory if files else self.scratch
        return self.run(
            [*command, *arguments], variables={"UV_NO_WRAP": "1", **index, **(variables or {})}, directory=start
        )

    def _uv_settings(self, metadata: Iterable[SourcePackage] = ()) -> dict[str, Any]:
        # uv forgets the bounds among a package's extra needs if its build asks for more. So they hold for all builds.
        bounds = {line for lines in self.undeclared.values() for line in lines if "<" in line}
        return {
            "build-constraint-dependencies": sorted(bounds),
            "dependency-metadata": [
                {
                    "name": package.name,
                    "version": package.version,
                    "requires-dist": package.requires_dist,
                    "provides-extras": package.extras,
                }
                for package in (*shipped_catalog().compiling.source_packages, *self.mended.values(), *metadata)
            ],
            "extra-build-dependencies": self.undeclared,
            "index": list(map(self.uv_table, self.indexes.order)),
            "allow-insecure-host": self.config.unchecked,
        }

    def python_like(self, series: str) -> str:
        """Return a Python of this series that runs on the controller, for the setup.py of source packages.

        A setup.py tells its dependencies for the Python that runs it, and an old one may refuse a new Python.
        Where conda-forge has none of that series for the controller, as for 3.7 on Apple's CPUs, its own must do.
        """
        if series == "{}.{}".format(*sys.version_info):
            return sys.executable
        prefix = self._settings.cache_dir / "pythons" / series
        fault = self._install(f"python {series}.*", prefix)
        return sys.executable if fault else str(prefix / "bin/python")

    def program(self, name: str) -> str:
        """Return the path of a program that the controller runs, in the catalog's version. Install it if need be."""
        version = shipped_catalog().platform.programs[name]
        prefix = self._settings.cache_dir / "programs" / f"{name}-{version}"
        if fault := self._install(f"{name} =={version}", prefix):
            reason = f"it does not give {name} {version}: {last_lines(fault, 2)}"
            raise UnreachableError(CONDA.name, self.url(CONDA.name), reason)
        return str(prefix / "bin" / name)

    def _install(self, spec: str, prefix: Path) -> str:
        """Install a package of conda-forge into `prefix`, once. Return why that has failed, or an empty string."""
        with explained_os_errors(CACHE_DIR), locked(prefix.with_name(f"{prefix.name}.lock")):
            if not (prefix / "complete").exists():
                remove(prefix)
                answer = self.ask_rattler("install", specs=[spec], prefix=str(prefix))
                if "found" not in answer:
                    return str(answer.get("unsolvable") or answer["unreachable"])
                (prefix / "complete").touch()
        return ""

    def ask_rattler(self, ask: str, **details: object) -> dict[str, Any]:
        """Return the answer of `conda_worker.py`.

        It is a process of its own, since rattler reads the proxy and the certificates from its environment.
        """
        channel = self._with_login(self.mirrors.get(CONDA.name, CHANNEL))
        question = {"ask": ask, "channel": channel, "cache": str(self._settings.cache_dir / "conda"), **details}
        command = [sys.executable, "-c", Path(__file__).with_name("conda_worker.py").read_text()]
        asked = json.dumps(question)
        is_only_a_question = ask != "install"
        ask_worker = partial(self.run, command, asked)
        result = self.answers.get(asked, ask_worker) if is_only_a_question else ask_worker()
        if "No module named 'rattler'" in result.stderr:
            raise missing_package("py-rattler")
        if not result.stdout:
            message = f"py-rattler failed: {last_lines(result.stderr, 2)}"
            raise TfrigError("controller-package-broken", message, missing_package("py-rattler").problem.fix)
        return dict(json.loads(result.stdout))

    def run(
        self,
        command: list[str],
        stdin: str = "",
        variables: dict[str, str] | None = None,
        directory: Path | None = None,
    ) -> subprocess.CompletedProcess[str]:
        """Run a registry's client in the scratch directory, with the user's proxy and certificates."""
        environment = {name: value for name, value in os.environ.items() if not name.startswith("UV_")}
        environment.update({name: os.environ[name] for name in UV_VARIABLES if name in os.environ})
        if self.config.timeout:
            environment["UV_HTTP_TIMEOUT"] = str(math.ceil(self.config.timeout))
        if self.config.client_certificate:
            environment["SSL_CLIENT_CERT"] = self.config.client_certificate
        environment.update(variables or {})
        if proxy := self._proxy:
            environment.update(dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy"), proxy))
        if self.certificates:
            bundle = self.answers.get("certificates", self._write_certificates)
            environment.update(SSL_CERT_FILE=bundle, GIT_SSL_CAINFO=bundle)
        seconds = min(self.progress.seconds_left() or CLIENT_SECONDS, CLIENT_SECONDS)
        try:
            return subprocess.run(
                command,
                input=stdin,
                cwd=directory or self.scratch,
                env=environment,
                capture_output=True,
                errors="replace",
                timeout=seconds,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            if seconds < CLIENT_SECONDS:
                raise TimeIsUpError from error
            message = f"The registries gave no full answer in {CLIENT_SECONDS} s."
            fix = text("Check the network, or change ", Setting("mirrors"), ".")
            raise TfrigError("registry-unreachable", message, fix) from error

    def _write_certificates(self) -> str:
        """Write the user's certificates and the system's into one file, and return its path."""
        bundle = self.scratch / "certificates.pem"
        bundle.write_text((self.certificates or "") + system_certificates())
        return str(bundle)

    @cached_property
    def certificates(self) -> str | None:
        """The certificates of the user's CA bundle, which the settings or those of pip, uv or conda name."""
        named = (*map(os.environ.get, CA_VARIABLES), os.path.expanduser(self.config.ca_bundle))
        usual = next((name for name in named if name and os.path.isfile(name)), None)
        bundle = self._settings.ca_bundle or (usual and Path(usual))
        return read_ca_bundle(bundle) if bundle else None


def toml_text(data: dict[str, Any]) -> str:
    """Return the text of a file of settings for uv."""
    with importing("tomli-w"):
        import tomli_w  # noqa: PLC0415

    return tomli_w.dumps(data)
