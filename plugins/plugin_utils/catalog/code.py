"""What the words of a project's code and documents tell: catalog/code.yml, which explains each part."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class CodeFacts:
    """The content of the file."""

    narrowed: dict[str, str]
    keras_calls: dict[str, str]
    eager: list[str]
    needs: dict[str, str]
    errors: dict[str, str]
    native: list[str]
    heavy: list[str]
    extras: dict[str, str]
    not_installable: dict[str, list[str]]
    preferred: dict[str, str]
    too_common: list[str]
    also_known: list[str]
    system_packages: dict[str, str]
