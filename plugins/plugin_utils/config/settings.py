"""All the `tfrig_` variables of one host."""

import difflib
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ...module_utils.common.errors import TfrigError
from ..base.packaging_compat import canonicalize_name
from ..base.versions import is_version
from . import cluster, export, request, rollout, values
from .environments import controller_path, environments, input_file, read_project
from .project_file import ProjectFile
from .secrets import hide_tokens_in
from .waivers import parse_waivers

PREFIX = "tfrig_"
KEYS = (
    *request.KEYS,
    *("project", "envs", "root", "lock_dir", "update", "frozen", "cache_dir", "mirrors", "proxy", "ca_bundle"),
    *("driver", "reboot", "hardware", "probe", "report_dir", "only", "bundle", "check_hashes", "shared_root"),
    *("generation", "restore_lock", "keep", "keep_cache", "keep_modules", "force", "driver_source", "apt_timeout"),
    *("doctor_python", "doctor_timeout", "gpu_users", "benchmark_rounds", "benchmark_script", "benchmark_args"),
    *("builder", "build_cache", "build_jobs", "build_disk", "fetch", "skip_checks", *rollout.KEYS),
    *cluster.KEYS,
    *export.KEYS,
)
VARIABLES = frozenset(PREFIX + key for key in KEYS)
#: How alike, from 0 to 1, an unknown name must be to one of them in order to be refused.
NEAR_MISS = 0.82
SOURCES = ("pypi", "conda", "nvidia", "amd", "amd_packages", "amd_stable", "amd_frameworks", "debian", "github")
MODULE = re.compile(r"((tfrig/)?[\w.-]+/)?\d+(\.[\w+]+)*")
DRIVER_SOURCES = ("auto", "ubuntu", "debian", "nvidia")


@dataclass(frozen=True)
class Settings:
    #: Name -> the settings of that environment, not yet parsed: a mistake in one does not stop the others.
    envs: dict[str, dict[str, Any]]
    #: The environments that this run is limited to. One that is only installed has no settings in `envs`.
    only: tuple[str, ...]
    configured: tuple[str, ...]
    project: ProjectFile | None = field(repr=False)
    #: For a project on the host itself: each environment's venv.
    venvs: dict[str, str]
    root: str | None
    #: None leaves it to the type of ROOT's file system.
    shared_root: bool | None
    lock_dir: Path
    #: True to renew everything, or the packages that may move.
    update: bool | tuple[str, ...]
    frozen: bool
    cache_dir: Path
    ca_bundle: Path | None
    hardware: dict[str, Any]
    probe: bool
    driver: str
    driver_source: str
    reboot: bool
    apt_timeout: int
    gpu_users: tuple[str, ...]
    benchmark_rounds: int
    benchmark_script: str
    benchmark_args: tuple[str, ...] = field(repr=False)
    #: `auto`, `controller` or `hosts`.
    fetch: str
    rollout: rollout.Rollout
    cluster: cluster.ClusterSettings
    export: export.ExportSettings
    #: A directory on the builder, or a URL.
    build_cache: str | None = field(repr=False)
    #: None leaves them to the builder's size and to the catalog.
    build_jobs: int | None
    build_disk: int | None
    doctor_python: str
    doctor_timeout: int
    bundle: Path | None
    check_hashes: bool
    #: Patterns of the names of checks that are waived.
    skip_checks: tuple[str, ...]
    #: For a rollback; None is the parent.
    generation: int | None
    restore_lock: bool
    keep: int
    keep_cache: bool
    #: Or the versions that stay, as `2.15` or `NAME/2.15.1`. None leaves it to the host.
    keep_modules: bool | list[str] | None
    force: bool
    mirrors: dict[str, str] = field(repr=False)
    proxy: str | None = field(repr=False)


def refuse_near_miss(name: str, value: object, action: str = "") -> None:
    """`name` has our prefix, and is no variable of ours. It is the user's own, unless it looks like a slip.

    The variables of the actions `cluster` and `export` count only there: inventories have their own of such names.
    """
    keys = [key for key in KEYS if key not in (*cluster.KEYS, *export.KEYS) or key.partition("_")[0] == action]
    short = name.lower().removeprefix(PREFIX)
    if name.endswith("_result") or (isinstance(value, Mapping) and not value.keys().isdisjoint(("changed", "skipped"))):
        return  # A task has registered it.
    stem = re.sub(r"_?version$|_", "", short)
    meant = [key for key in keys if sorted(key.replace("_", "")) == sorted(stem)]
    meant += difflib.get_close_matches(short, keys, 1, NEAR_MISS)
    is_pin = stem in request.PINS and is_version(str(value))
    if meant or is_pin:
        hint = f'Pin it with tfrig_versions: {{{stem}: "..."}}.' if is_pin else f"Did you mean {PREFIX}{meant[0]}?"
        fix = f"{hint} If it is your own, give it a name that is less like one of docs/variables.md."
        raise TfrigError("unknown-variable", f"{name} is not a variable of tfrig.", fix)


def parse_settings(
    variables: dict[str, Any], inventory_dir: str | None, local: bool, project: ProjectFile | None = None
) -> Settings:
    """`local` says that the host is the controller. `project` is one that need not have been saved."""
    given = {name.removeprefix(PREFIX): value for name, value in variables.items() if value not in (None, "")}
    mirrors = values.mapping("tfrig_mirrors", given.get("mirrors", {}), SOURCES)
    project = project or read_project(given, inventory_dir)
    envs, named = environments(given, inventory_dir, project), values.items("tfrig_only", given.get("only", []))
    only = tuple(dict.fromkeys(values.environment_name("tfrig_only", name) for name in named))
    locks = os.path.join(project.directory if project else inventory_dir or ".", "locks")
    shared, generation = (str(given.get(key, "auto")).strip().lower() for key in ("shared_root", "generation"))
    settings = Settings(
        envs={name: envs.get(name, {}) for name in only} or envs,
        only=only,
        doctor_python=values.text("tfrig_doctor_python", given.get("doctor_python", "")),
        doctor_timeout=values.count("tfrig_doctor_timeout", given.get("doctor_timeout", 300), 1),
        driver=values.choice("tfrig_driver", given.get("driver", "auto"), ("auto", "upgrade", "keep", "image")),
        driver_source=values.choice("tfrig_driver_source", given.get("driver_source", "auto"), DRIVER_SOURCES),
        reboot=values.flag("tfrig_reboot", given.get("reboot", False)),
        apt_timeout=values.count("tfrig_apt_timeout", given.get("apt_timeout", 600), 0),
        gpu_users=tuple(map(_user, values.items("tfrig_gpu_users", given.get("gpu_users", [])))),
        benchmark_rounds=values.count("tfrig_benchmark_rounds", given.get("benchmark_rounds", 5), 2),
        benchmark_script=values.text("tfrig_benchmark_script", given.get("benchmark_script", "")),
        benchmark_args=_arguments(given.get("benchmark_args", [])),
        build_cache=_build_cache(given["build_cache"]) if "build_cache" in given else None,
        build_jobs=values.count("tfrig_build_jobs", given["build_jobs"], 1) if "build_jobs" in given else None,
        build_disk=values.count("tfrig_build_disk", given["build_disk"], 0) if "build_disk" in given else None,
        fetch=values.choice(
            "tfrig_fetch", given.get("fetch", "auto"), ("auto", "controller", "hosts"), {"host": "hosts"}
        ),
        rollout=rollout.parse_rollout(given),
        cluster=cluster.parse_cluster(given),
        export=export.parse_export(given),
        configured=tuple(envs),
        project=project,
        venvs=project.venvs if project and local else {},
        shared_root=None if shared == "auto" else values.flag("tfrig_shared_root", shared),
        bundle=input_file("tfrig_bundle", given["bundle"], inventory_dir) if "bundle" in given else None,
        check_hashes=values.flag("tfrig_check_hashes", given.get("check_hashes", False)),
        skip_checks=tuple(
            sorted({*parse_waivers(given.get("skip_checks", [])), *(project.waivers if project else ())})
        ),
        generation=None if generation in ("auto", "parent") else values.count("tfrig_generation", generation, 1),
        restore_lock=values.flag("tfrig_restore_lock", given.get("restore_lock", False)),
        keep=values.count("tfrig_keep", given.get("keep", 2), 0),
        keep_cache=values.flag("tfrig_keep_cache", given.get("keep_cache", True)),
        keep_modules=_keep_modules(given.get("keep_modules", "auto")),
        force=values.flag("tfrig_force", given.get("force", False)),
        root=_root(given["root"], local) if "root" in given else None,
        lock_dir=controller_path("tfrig_lock_dir", given.get("lock_dir", locks)),
        update=_update(given.get("update", False)),
        frozen=values.flag("tfrig_frozen", given.get("frozen", False)),
        cache_dir=controller_path("tfrig_cache_dir", given.get("cache_dir", "~/.cache/tfrig")),
        ca_bundle=controller_path("tfrig_ca_bundle", given["ca_bundle"]) if "ca_bundle" in given else None,
        hardware=values.mapping("tfrig_hardware", given.get("hardware", {})),
        probe=values.flag("tfrig_probe", given.get("probe", True)),
        mirrors={source: _url(f"tfrig_mirrors.{source}", url) for source, url in mirrors.items() if url},
        proxy=_url("tfrig_proxy", given["proxy"], "http://") if "proxy" in given else None,
    )
    if settings.frozen and settings.update:
        raise TfrigError("bad-value", "tfrig_frozen forbids what tfrig_update asks for.", "Set only one of them.")
    return settings


def _keep_modules(value: Any) -> bool | list[str] | None:
    variable, word = "tfrig_keep_modules", str(value).strip().lower()
    if word in ("auto", *values.TRUE, *values.FALSE):
        return None if word == "auto" else values.flag(variable, value)
    items = values.items(variable, value)
    if not all(isinstance(item, str) and MODULE.fullmatch(item.strip()) for item in items):
        raise values.bad_value(
            variable, value, 'Use auto, true or false, or versions in quotes: ["2.10", main/2.15.1].'
        )
    return [item.strip().removeprefix("tfrig/") for item in items]


def _user(value: Any) -> str:
    name = values.text("tfrig_gpu_users", value)
    if not re.fullmatch(r"\w[\w.@-]*", name):
        raise values.bad_value("tfrig_gpu_users", value, "Give the names of users of the host.")
    return name


def _root(value: Any, local: bool) -> str:
    root = values.text("tfrig_root", value)
    if root.startswith(("/", "~")):
        return root
    if not local:
        raise values.bad_value("tfrig_root", root, "On a remote host, give an absolute path or one that starts with ~.")
    return os.path.abspath(root)


def _build_cache(value: Any) -> str:
    place = values.text("tfrig_build_cache", value)
    if not re.fullmatch(r"(/|(https?|grpcs?)://)[^\s'\"\\#]+", place):
        fix = "Give an absolute path on the builder, or an http or grpc URL, with no space or quote."
        raise values.bad_value("tfrig_build_cache", place, fix)
    return place


def _update(value: Any) -> bool | tuple[str, ...]:
    if str(value).strip().lower() in values.TRUE + values.FALSE:
        return values.flag("tfrig_update", value)
    return tuple(canonicalize_name(values.text("tfrig_update", name)) for name in values.items("tfrig_update", value))


def _url(variable: str, value: Any, assumed_scheme: str = "") -> str:
    url = values.text(variable, value)
    url = url if "://" in url else assumed_scheme + url
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not re.search(r"\s", url):
            hide_tokens_in(url)
            return url.rstrip("/")
    except ValueError:
        pass
    fix = "Give an http:// or https:// URL, with special characters of a password percent-encoded."
    raise values.bad_value(variable, url, fix)


def _arguments(value: Any) -> tuple[str, ...]:
    """A list, or a line as a shell would split it."""
    try:
        words = shlex.split(value) if isinstance(value, str) else value if isinstance(value, list) else [value]
    except ValueError as error:
        raise TfrigError("bad-value", f"tfrig_benchmark_args cannot be read: {error}.", "Close each quote.") from error
    return tuple(word if isinstance(word, str) else values.text("tfrig_benchmark_args", word) for word in words)
