"""A program that answers one question about a conda channel: JSON in, JSON out. `clients.py` runs it."""

import asyncio
import base64
import json
import os
import sys
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit


async def answer(question: dict[str, Any]) -> dict[str, Any]:
    import rattler  # noqa: PLC0415
    from rattler.exceptions import SolverError  # noqa: PLC0415

    url = urlsplit(question["channel"])
    channel = rattler.Channel(url._replace(netloc=url.netloc.rpartition("@")[2]).geturl())
    if question["ask"] == "url":
        return {"url": channel.base_url}
    login = f"{unquote(url.username or '')}:{unquote(url.password or '')}"
    headers = {"Authorization": "Basic " + base64.b64encode(login.encode()).decode()} if url.username else None
    client = rattler.Client([rattler.networking.RetryMiddleware()], headers=headers, timeout=300)
    gateway = rattler.Gateway(question["cache"], client=client)
    platforms: list[Any] = [question["platform"], "noarch"]
    host = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in question["virtual"].items()
    ]
    found: dict[str, Any] = {}
    try:
        if question["ask"] == "python":
            return {"found": await _with_python(gateway, channel, platforms, question["find"])}
        if question["ask"] == "licences":
            lists = await gateway.query([channel], platforms, question["find"], recursive=False)
            return {"found": {record.file_name: record.license for records in lists for record in records}}
        if question["ask"] == "install":
            here = rattler.VirtualPackage.detect()
            solved = await rattler.solve([channel], question["specs"], gateway, virtual_packages=here)
            packages = Path(question["cache"], "packages")
            await rattler.install(solved, question["prefix"], packages, show_progress=False, client=client)
            return {"found": {}}
        for name, specs in question["solve"].items():
            found[name] = await rattler.solve([channel], specs, gateway, platforms, virtual_packages=host)
        for spec in question["find"]:
            records = await gateway.query([channel], platforms, [spec], recursive=False)
            found[spec] = sorted((record for each in records for record in each), key=lambda r: r.file_name)[:1]
    except SolverError as error:
        return {"unsolvable": str(error)}
    except Exception as error:  # rattler's errors share no base class.
        return {"unreachable": str(error)}
    return {"found": {name: list(map(_described, records)) for name, records in found.items()}}


async def _with_python(gateway: Any, channel: Any, platforms: list[Any], names: list[str]) -> dict[str, bool]:
    """For each name that the channel has, whether its newest package needs Python."""
    records = [x for each in await gateway.query([channel], platforms, names, recursive=False) for x in each]
    newest = {record.name.normalized: record for record in sorted(records, key=lambda record: record.version)}
    return {name: any(need.split()[0] == "python" for need in each.depends) for name, each in newest.items()}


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
