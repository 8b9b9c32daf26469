"""Reads the certificates that the controller trusts: the user's own, and the system's."""

import ssl
from pathlib import Path

from ...module_utils.common.errors import TfrigError
from ...module_utils.common.text import Setting, text
from ..base.phrases import ON_THE_CONTROLLER

SYSTEM_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem")


def read_ca_bundle(bundle: Path) -> str:
    """Return the certificates of a file that the user has named. Refuse one that has none."""
    try:
        certificates = _certificates_in(bundle)
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=certificates)
    except (OSError, ValueError) as error:
        fix = text("Give ", Setting("ca_bundle"), " a PEM file", ON_THE_CONTROLLER, ".")
        raise TfrigError("bad-value", f"{bundle} is missing or holds no certificate.", fix) from error
    return certificates


def system_certificates() -> str:
    """Return the certificates that this machine trusts. OpenSSL's one file is missing before Ubuntu 24.04."""
    usual = ssl.get_default_verify_paths()
    files = [Path(usual.openssl_cafile), *map(Path, SYSTEM_BUNDLES)]
    found = [file for file in files if file.is_file()][:1] or sorted(Path(usual.openssl_capath).glob("*.[0-9]"))
    return "".join(_certificates_in(file) for file in found if file.is_file())


def _certificates_in(path: Path) -> str:
    """Return only the certificates of a PEM file. It may also hold comments, or a private key that must not travel."""
    begin = "-----BEGIN CERTIFICATE-----"
    end = "-----END CERTIFICATE-----"
    blocks = path.read_text(encoding="ascii", errors="ignore").split(begin)[1:]
    return "".join(f"{begin}{block.partition(end)[0]}{end}\n" for block in blocks)
