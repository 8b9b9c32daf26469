"""A program that answers one question about a conda channel: JSON in, JSON out. `clients.py` runs it.

Every question has `ask`, `channel` and `cache`. The answer has `found`, or else why not: `unsolvable` or `unreachable`.
"""

import asyncio
import base64
import json
import os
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

    async def python(self) -> dict[str, bool]:
        """Return for each name in `find` that the channel has whether its newest package needs Python."""
        records = sorted(await self._query(self._question["find"]), key=lambda record: record.version)
        newest = {record.name.normalized: record for record in records}
        return {name: any(need.split()[0] == "python" for need in record.depends) for name, record in newest.items()}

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
        rattler = self._rattler
        host = [
            rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
            for name, version in self._question["virtual"].items()
        ]
        found = {}
        for title, specs in self._question["solve"].items():
            found[title] = await rattler.solve(
                [self._channel], specs, self._gateway, self._platforms, virtual_packages=host
            )
        for spec in self._question["find"]:
            found[spec] = sorted(await self._query([spec]), key=lambda record: record.file_name)[:1]
        return {title: list(map(_described, records)) for title, records in found.items()}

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
