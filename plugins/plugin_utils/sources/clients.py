"""The controller's way to the registries: their URLs, and an environment for the clients that ask them."""

from __future__ import annotations

import copy
import json
import os
import ssl
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ...module_utils.apt.sources import debian_mirror
from ...module_utils.common.errors import TfrigError
from ...module_utils.common.formatting import human_size, last_lines
from ...module_utils.common.fs import explained_os_errors, locked, remove
from ...module_utils.common.lock import LockedFile
from ...module_utils.net.cache import Cache, Fetcher, Transfer
from ...module_utils.net.client import CA_VARIABLES, Network, unreachable
from ..base.collection import find_uv, missing_package, needed
from ..catalog.loader import shipped_catalog
from ..config.requirements import without_login
from ..config.secrets import hide_tokens_in
from ..config.settings import Settings
from ..lockfile.bundle import Bundle
from ..project.model import Index

INDEX_VARIABLES = ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL")
CHANNEL_ALIAS_VARIABLES = ("CONDA_CHANNEL_ALIAS", "MAMBA_CHANNEL_ALIAS")
CHANNEL = "conda-forge"
CLIENT_SECONDS = 900
PROGRESS_SECONDS = 20


def _from_environment(names: Iterable[str]) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)


@dataclass(frozen=True)
class UvIndexes:
    """What uv is told of the user's indexes."""

    #: They are asked in this order, and before the usual index unless that is among them.
    order: list[Index] = field(default_factory=list)
    #: A Python series -> each package that has one index, with that index.
    pins: Callable[[str], dict[str, Index]] = lambda _python: {}


class Sources:
    """A mirror from the settings or the usual variables, else the URL that the client itself has built in."""

    def __init__(
        self,
        settings: Settings,
        scratch: Path,
        bundle: Bundle | None = None,
        debian_mirror: Callable[[], str | None] = debian_mirror,
        fetches_for_hosts: bool = False,
        run_dir: Path | None = None,
    ) -> None:
        self._settings, self._debian_mirror = settings, debian_mirror
        self.scratch = scratch
        #: Where there is one, it is the only source.
        self.bundle = bundle
        self.fetches_for_hosts = fetches_for_hosts
        #: Where the hosts of one run note the cached files that have been checked.
        self._checked = run_dir or scratch
        self.indexes = UvIndexes()
        #: A source package -> what its setup.py needs and does not declare.
        self.undeclared: dict[str, list[str]] = {}
        alias = _from_environment(CHANNEL_ALIAS_VARIABLES)
        usual = {"pypi": _from_environment(INDEX_VARIABLES), "conda": alias and f"{alias.rstrip('/')}/{CHANNEL}"}
        self._urls = {source: url for source, url in usual.items() if url} | settings.mirrors
        #: The sources for which the user has chosen the URL.
        self.mirrors = {source: hide_tokens_in(url) for source, url in self._urls.items()}

    @property
    def cache(self) -> Cache:
        return Cache(self._settings.cache_dir)

    def is_cached(self, file: LockedFile) -> bool:
        marker = self._checked / f"{file.sha256}.checked"
        if not marker.exists() and self.cache.has_intact(file):
            marker.touch()
        return marker.exists() and self.cache.path(file).exists()

    def fetch(self, files: Iterable[LockedFile], say: Callable[[str], None] | None = None) -> None:
        """Into the controller's own cache. Where several hosts need a file, one fetches it and the others wait."""
        missing = {file: Transfer() for file in files if not self.is_cached(file)}
        network, total = self.network({file.source for file in missing}), sum(file.size for file in missing)
        while waiting := {file: each for file, each in missing.items() if not (each.done or self.is_cached(file))}:
            if say:
                received = sum(map(self.cache.received, missing))
                say(f"the controller has fetched {human_size(received)} of {human_size(total)}")
            with explained_os_errors("tfrig_cache_dir"):
                Fetcher(self.cache, network, PROGRESS_SECONDS).fetch(waiting)

    def with_url(self, source: str, url: str) -> Sources:
        other = copy.copy(self)
        other._urls = {**self._urls, source: url}
        return other

    def with_indexes(self, indexes: UvIndexes) -> Sources:
        other = copy.copy(self)
        other.indexes = indexes
        return other

    def is_usual_index(self, url: str) -> bool:
        """Return whether a URL is that of the index that uv has built in, or of the user's mirror of it."""
        usual = (self._built_in_index, self._urls.get("pypi", ""))
        return without_login(url).rstrip("/") in (without_login(each).rstrip("/") for each in usual)

    @cached_property
    def _built_in_index(self) -> str:
        plain = self.with_indexes(UvIndexes())
        plain._urls = {}
        listed = plain.uv(["--emit-index-url", "--offline", "-"]).stdout
        return listed.partition("--index-url ")[2].split()[0]

    def uv_table(self, index: Index) -> dict[str, Any]:
        """Return an index as an entry of uv's `index` setting."""
        return {"url": index.place or self.url("pypi"), "format": "flat" if index.is_flat else "simple"}

    def first_fetch(self, file: LockedFile, url: str) -> LockedFile:
        with explained_os_errors("tfrig_cache_dir"):
            return Fetcher(self.cache, self.network([file.source])).fetch_unknown(file, url)

    def url(self, source: str) -> str:
        if source not in self._urls and source == "pypi":
            self._urls[source] = self._built_in_index
        elif source not in self._urls and source == "conda":
            self._urls[source] = self.rattler({"ask": "url"})["url"]
        elif source not in self._urls and source == "debian":
            if not (url := self._debian_mirror()):
                message = "This needs Debian's packages, and apt's sources name no mirror of them."
                raise TfrigError(
                    "registry-unreachable", message, "Set tfrig_mirrors.debian to the directory that has dists."
                )
            self._urls[source] = url
        elif source not in self._urls:
            self._urls[source] = shipped_catalog().read("vendors")["sources"][source]
        return self._urls[source]

    def network(self, sources: Iterable[str]) -> Network:
        """For the fetcher. Hosts add these certificates to their own, and use their own proxy unless one is set."""
        urls = {source: self.url(source) for source in sources}
        return Network(urls, self._settings.proxy, self.certificates) if urls else Network()

    def uv(
        self,
        arguments: list[str],
        verb: str = "pip compile --no-header",
        variables: dict[str, str] | None = None,
        python: str = sys.executable,
    ) -> subprocess.CompletedProcess[str]:
        """The index's URL may hold a password, so it is no argument. `python` runs any setup.py."""
        config = self.scratch / "uv.toml"
        config.write_text(needed("tomli_w", "tomli-w").dumps(self._uv_settings()), "utf-8")
        command = [find_uv(), *verb.split(), f"--config-file={config}", "--no-progress", "--color=never"]
        command += ["--no-python-downloads", f"--python={python}", "--system-certs"]
        command += [f"--cache-dir={self._settings.cache_dir / 'uv'}", *arguments]
        index = {"UV_DEFAULT_INDEX": self._urls["pypi"]} if "pypi" in self._urls else {}
        return self.run(command, variables=index | (variables or {}))

    def _uv_settings(self) -> dict[str, Any]:
        # uv forgets the bounds among those where a build asks for more, so they hold for every package.
        bounds = {line for lines in self.undeclared.values() for line in lines if "<" in line}
        return {
            "build-constraint-dependencies": sorted(bounds),
            "dependency-metadata": shipped_catalog().read("compiling")["source_packages"],
            "extra-build-dependencies": self.undeclared,
            "index": list(map(self.uv_table, self.indexes.order)),
        }

    def python_like(self, series: str) -> str:
        """A setup.py tells its dependencies for the Python that runs it, and an old one may refuse a new Python.

        Where conda-forge has none of that series for the controller, as for 3.7 on Apple's CPUs, its own must do.
        """
        is_own = series == "{}.{}".format(*sys.version_info)
        prefix = self._settings.cache_dir / "pythons" / series
        return sys.executable if is_own or self._install(f"python {series}.*", prefix) else str(prefix / "bin/python")

    def program(self, name: str) -> str:
        """One that the controller itself runs, in the catalog's version."""
        version = shipped_catalog().read("platform")["programs"][name]
        prefix = self._settings.cache_dir / "programs" / f"{name}-{version}"
        if fault := self._install(f"{name} =={version}", prefix):
            raise unreachable("conda", self.url("conda"), f"it does not give {name} {version}: {last_lines(fault, 2)}")
        return str(prefix / "bin" / name)

    def _install(self, spec: str, prefix: Path) -> str:
        """From conda-forge. Gives why it could not."""
        with explained_os_errors("tfrig_cache_dir"), locked(prefix.with_name(f"{prefix.name}.lock")):
            if not (prefix / "complete").exists():
                remove(prefix)
                question = {"ask": "install", "specs": [spec], "prefix": str(prefix), "virtual": {}}
                if "found" not in (answer := self.rattler(question | {"platform": "noarch"})):
                    return str(answer.get("unsolvable") or answer["unreachable"])
                (prefix / "complete").touch()
        return ""

    def rattler(self, question: dict[str, Any]) -> dict[str, Any]:
        """Ask `conda_worker.py`. It reads proxy and certificates from its environment, so it is a process."""
        channel, cache = self._urls.get("conda", CHANNEL), str(self._settings.cache_dir / "conda")
        command = [sys.executable, "-c", Path(__file__).with_name("conda_worker.py").read_text()]
        result = self.run(command, json.dumps({**question, "channel": channel, "cache": cache}))
        if "No module named 'rattler'" in result.stderr:
            raise missing_package("py-rattler")
        if not result.stdout:
            message = f"py-rattler failed: {last_lines(result.stderr, 2)}"
            raise TfrigError("controller-package-broken", message, missing_package("py-rattler").problem.fix)
        return dict(json.loads(result.stdout))

    def run(
        self, command: list[str], stdin: str = "", variables: dict[str, str] | None = None
    ) -> subprocess.CompletedProcess[str]:
        """A client, in the scratch directory, with the user's proxy and certificates."""
        environment = {name: value for name, value in os.environ.items() if not name.startswith("UV_")}
        environment.update(variables or {})
        if proxy := self._settings.proxy:
            environment.update(dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy"), proxy))
        if self.certificates:
            system = ssl.get_default_verify_paths().openssl_cafile
            bundle = self.scratch / "certificates.pem"
            bundle.write_text(self.certificates + (_pem(Path(system)) if os.path.isfile(system) else ""))
            environment["SSL_CERT_FILE"] = environment["GIT_SSL_CAINFO"] = str(bundle)
        try:
            return subprocess.run(
                command,
                input=stdin,
                cwd=self.scratch,
                env=environment,
                capture_output=True,
                errors="replace",
                timeout=CLIENT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            message = f"The registries gave no full answer in {CLIENT_SECONDS} s."
            raise TfrigError("registry-unreachable", message, "Check the network, or set tfrig_mirrors.") from error

    @cached_property
    def certificates(self) -> str | None:
        usual = next((name for name in map(os.environ.get, CA_VARIABLES) if name and os.path.isfile(name)), None)
        bundle = self._settings.ca_bundle or (usual and Path(usual))
        if not bundle:
            return None
        try:
            text = _pem(bundle)
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=text)
        except (OSError, ValueError) as error:
            fix = "Set tfrig_ca_bundle to a PEM file on the controller."
            raise TfrigError("bad-value", f"{bundle} is missing or holds no certificate.", fix) from error
        return text


def _pem(path: Path) -> str:
    """Only the certificates: a bundle may also hold comments, or a private key that must not travel."""
    begin, end = "-----BEGIN CERTIFICATE-----", "-----END CERTIFICATE-----"
    blocks = path.read_text(encoding="ascii", errors="ignore").split(begin)[1:]
    return "".join(f"{begin}{block.partition(end)[0]}{end}\n" for block in blocks)
