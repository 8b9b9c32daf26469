"""Removes passwords and tokens from text that is shown or stored."""

from __future__ import annotations

import os
import re

#: What may be a secret -> what takes its place. Each part is bounded, so that the time is linear.
SECRETS = {
    r"(?<=:/)(/?)[^/\s]{0,500}@": r"\1",  # A path that was made of a URL has one slash.
    r"(?<=://)[^/\s:@]{0,200}:(?!\d+(/|\b[^@]*$))[^\s@]{1,500}@": "",  # A password with a slash.
    r"(?<![^\s'\"=\[{,])[\w.%-]{1,200}:(?!/)[^\s@'\"]{1,500}@(?=[\w\[])": "",  # With no scheme.
    r"(://[^/\s]{1,300})/t/[^/\s]+/": r"\1/t/***/",  # A conda token.
    r"(https?:/[^\s?]{1,2000})\?[^\s'\"`]*[^\s'\"`.,:)]": r"\1",  # A signed URL.
    r"(?i)((?:password|passwd|secret|token)['\"]?(?:\s?=\s?|['\"]: ?))('[^']*'|\"[^\"]*\"|[^\s,}]+)": r"\1...",
}
#: A shorter secret would match ordinary words.
SHORTEST_SECRET = 4
SECRET_VARIABLE = re.compile(r"(?i)token|secret|passw|credential|api_?key")
SHORTEST_EXPORTED_SECRET = 6
_hidden: set[str] = set()


def hide(secret: str) -> str:
    """Have `redact` remove a secret that no pattern would find, and return the secret."""
    if len(secret) >= SHORTEST_SECRET:
        _hidden.add(secret)
    return secret


def exported_secrets() -> list[str]:
    """Return the values of the environment variables whose names say that they are secret, apart from paths."""
    exported = (value for name, value in os.environ.items() if SECRET_VARIABLE.search(name))
    return [value for value in exported if len(value) >= SHORTEST_EXPORTED_SECRET and not value.startswith("/")]


def redact(text: str) -> str:
    """Return the text without the hidden secrets, and without what looks like a password or a token."""
    for secret in _hidden:
        text = text.replace(secret, "...")
    for pattern, replacement in SECRETS.items():
        text = re.sub(pattern, replacement, text)
    return text
