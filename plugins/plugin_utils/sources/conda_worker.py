"""A program that answers one question about a conda channel: JSON in, JSON out. `clients.py` runs it.

Every question has `ask`, `channel` and `cache`. The answer has `found`, or else why not: `unsolvable` or `unreachable`.
"""

import asyncio
import base64
import json
import os
import re
import sys
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

Question = dict[str, Any]


class Channel:
    """The channel that a question names. Each public method answers one kind of question."""

    def __init__(self, question: Question) -> None:
        import rattler  # noqa: PLC0415

        url = urlsplit(question["channel"])
        login = f"{unquote(url.username or '')}:{unquote(url.password or '')}"
        headers = {"Authorization": "Basic " + base64.b64encode(login.encode()).decode()} if url.username else None
        self._rattler = rattler
        self._question = question
        self._channel = rattler.Channel(url._replace(netloc=url.netloc.rpartition("@")[2]).geturl())
        self._client = rattler.Client([rattler.networking.RetryMiddleware()], headers=headers, timeout=300)
        self._gateway = rattler.Gateway(question["cache"], client=self._client)
        self._platforms: list[Any] = [question.get("platform", "noarch"), "noarch"]

    async def url(self) -> str:
        """Return the channel's URL, which rattler knows if the channel is given by its name."""
        return self._channel.base_url

    async def names(self) -> list[str]:
        """Return the name of every package."""
        return sorted({name.normalized for name in await self._gateway.names([self._channel], self._platforms)})

    async def python(self) -> dict[str, bool]:
        """Return for each name in `find` that the channel has whether its newest package is one for Python.

        That may be an empty package, whose Python code is in one such as NAME-base.
        """
        names = self._question["find"]
        cores = [f"{name}-{ending}" for name in names for ending in ("base", "core")]
        records = sorted(await self._query([*names, *cores]), key=lambda record: record.version)
        needs = {record.name.normalized: _needs_of(record) for record in records}

        def is_for_python(name: str) -> bool:
            own_cores = (other for other in needs[name] if other.startswith(f"{name}-") and other in needs)
            return "python" in needs[name] or any(map(is_for_python, own_cores))

        return {name: is_for_python(name) for name in names if name in needs}

    async def prefix(self) -> list[dict[str, Any]]:
        """Return the solution of `specs` under `constraints`. The `preferred` file of a package stays if it can."""
        preferred = self._question["preferred"]
        records = await self._query(list(preferred)) if preferred else []
        kept = [record for record in records if record.file_name == preferred[record.name.normalized]]
        solved = await self._solve(
            self._question["specs"], constraints=self._question["constraints"], locked_packages=kept
        )
        names = {record.name.normalized for record in solved}
        return [_described(record) | {"needs": sorted(_needs_of(record) & names)} for record in solved]

    async def licences(self) -> dict[str, str | None]:
        """Return the licence of every file of the packages in `find`."""
        return {record.file_name: record.license for record in await self._query(self._question["find"])}

    async def install(self) -> None:
        """Install `specs` into `prefix`, for this machine."""
        rattler = self._rattler
        here = rattler.VirtualPackage.detect()
        solved = await rattler.solve([self._channel], self._question["specs"], self._gateway, virtual_packages=here)
        packages = Path(self._question["cache"], "packages")
        await rattler.install(solved, self._question["prefix"], packages, show_progress=False, client=self._client)

    async def files(self) -> dict[str, list[dict[str, Any]]]:
        """Return the solution of each entry of `solve`, and one file for each spec in `find`."""
        found = {title: await self._solve(specs) for title, specs in self._question["solve"].items()}
        for spec in self._question["find"]:
            found[spec] = sorted(await self._query([spec]), key=lambda record: record.file_name)[:1]
        return {title: list(map(_described, records)) for title, records in found.items()}

    async def _solve(self, specs: list[str], **options: Any) -> list[Any]:
        rattler = self._rattler
        host = [
            rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
            for name, version in self._question["virtual"].items()
        ]
        solved: list[Any] = await rattler.solve(
            [self._channel], specs, self._gateway, self._platforms, virtual_packages=host, **options
        )
        return solved

    async def _query(self, specs: list[str]) -> list[Any]:
        by_platform = await self._gateway.query([self._channel], self._platforms, specs, recursive=False)
        return [record for records in by_platform for record in records]


async def answer(question: Question) -> dict[str, Any]:
    """Return what the channel's method of the name `ask` finds, or why it has failed."""
    from rattler.exceptions import SolverError  # noqa: PLC0415

    method = getattr(Channel(question), question["ask"])
    try:
        return {"found": await method()}
    except SolverError as error:
        return {"unsolvable": str(error)}
    except Exception as error:  # rattler's errors share no base class.
        return {"unreachable": str(error)}


def _needs_of(record: Any) -> set[str]:
    return {re.split(r"[\s\[<>=]", need)[0] for need in record.depends}


def _described(record: Any) -> dict[str, Any]:
    return {
        "name": record.name.normalized,
        "version": str(record.version),
        "file": f"{record.subdir}/{record.file_name}",
        "size": record.size,
        "sha256": record.sha256 and record.sha256.hex(),
    }


if __name__ == "__main__":
    print(json.dumps(asyncio.run(answer(json.load(sys.stdin)))), flush=True)
    os._exit(0)  # rattler's threads can crash an orderly shutdown.
