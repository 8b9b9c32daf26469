"""Finds what may be a secret in a URL, before it reaches a file that is meant to be committed."""

from __future__ import annotations

import re
from urllib.parse import parse_qsl, unquote, urlsplit

from ...module_utils.common.redaction import exported_secrets, hide

VARIABLE = re.compile(r"\$\{[A-Z0-9_]+\}")
HARMLESS_VALUE = re.compile(r"(?i)true|false|\d?")
#: This matches a conda token, and the starts that GitHub, GitLab and PyPI give theirs.
KNOWN_TOKEN = re.compile(r"/t/[^/$]+/|gh[pousr]_\w{20}|github_pat_|glpat-|pypi-Ag")
#: The paths of mirrors are usually made of these words. Any other may be a token.
USUAL_WORD = re.compile(
    r"|all|api|artifactory|cache|default|files|group|index|local|mirrors?|nexus|packages|prod|proxy|public|pypi|python"
    r"|releases?|remote|repos?|repository|root|simple|upstream|virtual|web|whl"
)


def has_secret(text: str) -> bool:
    """Return whether a URL in `text` has a login, a query or a token that is written out, and not as `${NAME}`."""
    for url in re.findall(r"[a-z][a-z0-9+]*://\S+", text, re.IGNORECASE):
        scheme, __, rest = url.partition("://")
        if _has_secret_login(scheme, rest) or _has_token(rest) or _has_secret_query(rest):
            return True
    return False


def _has_token(rest: str) -> bool:
    return bool(KNOWN_TOKEN.search(rest)) or any(secret in rest for secret in exported_secrets())


def _has_secret_query(rest: str) -> bool:
    """Return whether a URL's query has a value that is not harmless. A query with no `=` is itself the value."""
    query = rest.partition("#")[0].partition("?")[2]
    values = (value if "=" in query else name for name, value in parse_qsl(query, keep_blank_values=True))
    return not all(HARMLESS_VALUE.fullmatch(VARIABLE.sub("", value)) for value in values)


def _has_secret_login(scheme: str, rest: str) -> bool:
    """Return whether a URL's login is written out. `rest` is what follows `://`.

    A user's name alone may be a token, except for SSH. Before a `${NAME}` as the password, it is only a name.
    """
    with_password = re.match(r"[^/:@]*:(?!\d+/)([^@]+)@", rest)  # A password may hold a slash.
    if with_password:
        return not VARIABLE.fullmatch(with_password[1]) and not VARIABLE.match(rest)
    user = rest.partition("/")[0].rpartition("@")[0].rstrip(":")
    return bool(user) and not VARIABLE.fullmatch(user) and "ssh" not in scheme


def unusual_parts(url: str) -> list[str]:
    """Return the parts of a mirror's path that could be a token."""
    return [part for part in urlsplit(url).path.split("/") if part and not _is_usual(part)]


def _is_usual(part: str) -> bool:
    return all(USUAL_WORD.fullmatch(word) for word in re.split(r"[-_+.]", unquote(part)))


def hide_tokens_in(url: str) -> str:
    """Keep the parts of a URL's path that look like tokens out of every message. Return the URL."""
    for part in unusual_parts(url):
        if len(part) >= 20 or (len(part) >= 10 and re.search(r"[A-Z]|\d[a-z]", part)):
            hide(part)
    return url
