"""HTTP with the user's mirrors, proxy and CA bundle, and with retries."""

from __future__ import annotations

import contextlib
import functools
import http.client
import os
import socket
import ssl
import threading
import urllib.error
import urllib.request
from typing import Any, Callable, Iterator, TypeVar
from urllib.parse import unquote, urlsplit

from ..common.data import Data, field
from ..common.errors import TfrigError
from ..common.text import Set, Setting, Text, text
from .logins import Logins
from .proxies import Proxies

T = TypeVar("T")

CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT")
PAUSES = (0.5, 1.0, 2.0, 4.0)
STALL_SECONDS = 30.0
REACH_SECONDS = 5.0
LONGEST_RETRY_AFTER = 60.0


class ResolvingOnce(urllib.request.HTTPSHandler):
    """Looks each server up once. Of many DNS look-ups at one moment some get lost, and each costs five seconds."""

    def __init__(self, network: Network) -> None:
        bundles = frozenset(filter(None, map(os.environ.get, CA_VARIABLES)))
        self._context_for = functools.partial(_context, bundles, network.certificates, network.client_certificate)
        self._unchecked = set(network.unchecked)
        super().__init__(context=self._context_for(is_checked=True))
        self._addresses: dict[tuple[str, int], list[Any]] = {}
        self._resolving = threading.Lock()

    def do_open(self, http_class: Any, req: urllib.request.Request, **options: Any) -> Any:
        def connection(*arguments: Any, **more: Any) -> Any:
            made = http_class(*arguments, **more)
            made._create_connection = self._connect  # http.client's own place for another way to connect.
            return made

        server = urlsplit(req.full_url)
        if self._unchecked & {server.hostname, server.netloc}:
            options["context"] = self._context_for(is_checked=False)
        return super().do_open(connection, req, **options)

    def _connect(self, server: tuple[str, int], timeout: float, source: Any = None) -> socket.socket:
        with self._resolving:
            addresses = self._addresses.get(server)
            if not addresses:
                addresses = [answer[4][:2] for answer in socket.getaddrinfo(*server, type=socket.SOCK_STREAM)]
                self._addresses[server] = addresses
        for address in addresses[:-1]:
            try:
                return socket.create_connection(address, timeout, source)
            except OSError:
                continue
        try:
            return socket.create_connection(addresses[-1], timeout, source)
        except OSError:
            self._addresses.pop(server, None)  # It may have moved.
            raise


class Network(Data):
    """Where each source is and how to get there. URLs may hold passwords."""

    sources: dict[str, str] = field(default_factory=dict, repr=False)
    proxy: str | None = field(default=None, repr=False)
    certificates: str | None = field(default=None, repr=False)
    #: The servers, as HOST or HOST:PORT, whose certificates the user has told pip or uv not to check.
    unchecked: tuple[str, ...] = ()
    #: The PEM file with which the controller proves who it is. No other machine has that file.
    client_certificate: str = ""
    #: How long a server may be silent, where the user has told pip or uv to wait longer than tfrig does.
    timeout: float = 0


class InterruptedTransferError(Exception):
    """A transfer failed in a way that another try may repair."""

    def __init__(self, reason: str, wait: float = 0.0) -> None:
        super().__init__(reason)
        self.wait = wait


class SourceError(TfrigError):
    """A source has failed, and the fix names its mirror. A caller whose URL has no mirror gives another fix."""


class UnreachableError(SourceError):
    """A source gives no usable answer."""

    def __init__(self, source: str, url: str, reason: str) -> None:
        settings = text(mirror_setting(source), ", ", Setting("proxy"), " or ", Setting("ca_bundle"))
        fix = text("Check the network, or change ", settings, ".")
        super().__init__("registry-unreachable", f"The {source} source at {url} is unreachable ({reason}).", fix)
        self.url = url
        self.reason = reason


class GoneError(SourceError):
    """A source does not have a file."""

    def __init__(self, source: str, message: Text) -> None:
        fix = text(
            "Give ", mirror_setting(source), " a mirror that has it, or ", Set("update", True), " to renew the lock."
        )
        super().__init__("file-gone", message, fix)


class DeniedError(SourceError):
    """A source or the proxy refuses access, with the HTTP status `status`."""

    def __init__(self, source: str, url: str, status: int) -> None:
        fix = text(
            "Check the user name and password in ~/.netrc, ", mirror_setting(source), " or ", Setting("proxy"), "."
        )
        super().__init__("registry-denied", f"Access to {url} was denied (HTTP {status}).", fix)
        self.status = status


def mirror_setting(source: str) -> Setting:
    """Return the setting that names a source's mirror."""
    return Setting(f"mirrors.{source}")


@functools.lru_cache(maxsize=None)
def _context(bundles: frozenset[str], certificates: str | None, own: str, is_checked: bool) -> ssl.SSLContext:
    """Return a context that trusts these files and certificates beside the host's. To make one takes 50 ms."""
    context = ssl.create_default_context()
    # Python 3.13 refuses authorities that lack some extensions, as many of companies do. uv and curl take them.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if not is_checked:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    with contextlib.suppress(OSError):
        context.load_cert_chain(own)
    for bundle in bundles:
        with contextlib.suppress(OSError):
            context.load_verify_locations(bundle)
    if certificates:
        context.load_verify_locations(cadata=certificates)
    return context


class Client:
    """Talks to one source. Its password goes to that source's own server only."""

    def __init__(self, network: Network, source: str, stopped: threading.Event | None = None) -> None:
        self.source = source
        self._stopped = stopped or threading.Event()
        parts = urlsplit(network.sources[source])
        self.base = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl().rstrip("/")
        self.login = f"{unquote(parts.username)}:{unquote(parts.password or '')}" if parts.username else None
        handlers = (Proxies(network.proxy), Logins(self.base, self.login), ResolvingOnce(network))
        self._opener = urllib.request.build_opener(*handlers)
        self._timeout = network.timeout

    @contextlib.contextmanager
    def open(self, url: str, headers: dict[str, str], method: str = "GET") -> Iterator[http.client.HTTPResponse]:
        """Make one request. Call this inside `retrying`, and read the answer with `read`."""
        request = urllib.request.Request(url, headers={"User-Agent": "tfrig", **headers}, method=method)
        try:
            response = self._opener.open(request, timeout=max(STALL_SECONDS, self._timeout))
        except urllib.error.HTTPError as error:
            error.close()
            raise self._refusal(url, error) from error
        except (OSError, http.client.HTTPException) as error:
            reason = getattr(error, "reason", error)
            if isinstance(reason, ssl.SSLCertVerificationError):
                message = f"The certificate of {url} is not trusted ({reason.verify_message})."
                fix = text("Give ", Setting("ca_bundle"), " the PEM file of your site's certificate authority.")
                raise TfrigError("certificate-untrusted", message, fix) from error
            raise InterruptedTransferError(str(reason)) from error
        with response:
            yield response

    @staticmethod
    def read(response: http.client.HTTPResponse, size: int | None = None) -> bytes:
        """Read from a response, and turn a broken connection into an error that `retrying` answers."""
        try:
            return response.read(size)
        except (OSError, http.client.HTTPException) as error:
            raise InterruptedTransferError(str(error) or type(error).__name__) from error

    def is_within_reach(self) -> bool:
        """Return whether the source gives any answer soon."""
        try:
            self._opener.open(urllib.request.Request(self.base, method="HEAD"), timeout=REACH_SECONDS).close()
        except urllib.error.HTTPError as error:
            error.close()
        except (OSError, http.client.HTTPException):
            return False
        return True

    def get(self, url: str, size: int | None = None) -> bytes:
        """Return the content at a URL, or its first `size` bytes."""

        def attempt() -> bytes:
            with self.open(url, {}) as response:
                return self.read(response, size)

        return self.retrying(attempt)

    def retrying(self, attempt: Callable[[], T], progress: Callable[[], int] = int) -> T:
        """Call `attempt` until it succeeds. A try that took `progress` further than before does not count."""
        failures = 0
        furthest = progress()
        while True:
            try:
                return attempt()
            except InterruptedTransferError as error:
                if progress() > furthest:
                    failures = 0
                    furthest = progress()
                if failures == len(PAUSES) or self._stopped.wait(max(PAUSES[failures], error.wait)):
                    raise UnreachableError(self.source, self.base, f"{error}, after {failures + 1} tries") from error
                failures += 1

    def _refusal(self, url: str, error: urllib.error.HTTPError) -> Exception:
        """Return the exception for an HTTP status. A server that is busy or broken is worth another try."""
        answer = f"HTTP {error.code}"
        if error.code in (408, 429) or error.code >= 500:
            wait = error.headers.get("Retry-After", "")
            return InterruptedTransferError(answer, min(float(wait), LONGEST_RETRY_AFTER) if wait.isdigit() else 0.0)
        if error.code in (401, 403, 407):
            return DeniedError(self.source, url, error.code)
        return GoneError(self.source, f"{url} is not there ({answer}).")
