"""The settings that only one or two commands read."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from . import run_types as types
from .common_types import BOOLEAN, STRING, integer, one_of, optional, or_empty
from .model import Flag, Group, setting

EXPORT_FORMATS = ("cyclonedx", "pylock", "oci")
EXPORT_ALIASES = {"sbom": "cyclonedx", "cdx": "cyclonedx", "pylock.toml": "pylock", "image": "oci", "docker": "oci"}


@dataclass(frozen=True)
class CommandSettings:
    """The settings of `rollback`, `gc`, `uninstall`, `build`, `benchmark` and `doctor`."""

    #: None stands for the parent of the live generation.
    generation: int | None = setting(
        "generation",
        optional(integer(least=1), "parent", "auto"),
        default="parent",
        description="The number of the generation to which `rollback` goes. `parent` is the generation that was live "
        "before the current one.",
        group=Group.GENERATIONS,
    )
    restore_lock: bool = setting(
        "restore_lock",
        BOOLEAN,
        default=False,
        description="Whether `rollback` also writes the lock of the generation that it goes to into the directory of "
        "the locks.",
        group=Group.GENERATIONS,
        flag=Flag(("--restore-lock",), "With -i, write that generation's lock too."),
    )
    keep: int = setting(
        "keep",
        integer(least=0),
        default=2,
        description="How many older generations of each environment `gc` keeps.",
        group=Group.GENERATIONS,
        flag=Flag(("--keep",), "Keep this many older generations.", metavar="N", shows_default=True),
    )
    #: None keeps only what could not be fetched again.
    keep_cache: bool | None = setting(
        "keep_cache",
        optional(BOOLEAN, "auto"),
        default="auto",
        description="Which downloads are kept. With `auto`, an install keeps no file of PyPI or conda-forge, and `gc` "
        "keeps the other downloads of the generations that stay. With `true`, an install keeps all, so that a repair "
        "needs no network. With `false`, `gc` removes all.",
        group=Group.GENERATIONS,
    )
    #: None leaves the decision to the host.
    keep_modules: bool | list[str] | None = setting(
        "keep_modules",
        optional(types.module_versions, "auto"),
        default="auto",
        description="Whether `gc` keeps the generations that modulefiles load. It may also be a list of the versions "
        'that stay, such as `["2.15", main/2.15.1]`. `auto` keeps them on a host that has Lmod, Environment Modules, '
        "Slurm or a shared ROOT.",
        group=Group.GENERATIONS,
    )
    force: bool = setting(
        "force",
        BOOLEAN,
        default=False,
        description="Whether `gc` and `uninstall` may work on a ROOT that other nodes share, and whether `uninstall` "
        "may remove an environment that is in use.",
        group=Group.GENERATIONS,
        flag=Flag(("--force",), "Go on although an environment is in use, or other nodes share ROOT."),
    )

    builder: str = setting(
        "builder",
        types.unchecked("string"),
        description="The host of the inventory that compiles TensorFlow. By default it is one of the hosts that need "
        "the wheel.",
        group=Group.BUILDS,
    )
    build_cache: str | None = setting(
        "build_cache",
        optional(types.bazel_cache),
        description="Where Bazel keeps its cache: a directory on the builder, or the URL of a remote cache. By default "
        "it is a directory in ROOT.",
        group=Group.BUILDS,
        secret=True,
    )
    build_jobs: int | None = setting(
        "build_jobs",
        optional(integer(least=1)),
        description="How many compilers a build runs at once. By default it runs one for each core, but at most one "
        "for each 2 GB of free memory.",
        group=Group.BUILDS,
    )
    build_disk: int | None = setting(
        "build_disk",
        optional(integer(least=0)),
        description="How many GB of disk must be free for a build to start. By default the catalog decides, and asks "
        "for 30.",
        group=Group.BUILDS,
    )

    benchmark_rounds: int = setting(
        "benchmark_rounds",
        integer(least=2),
        default=5,
        description="How many times `benchmark` runs each workload, both in your environment and with the official "
        "wheel.",
        group=Group.BENCHMARKS,
        flag=Flag(("--rounds",), "Run each side this many times.", metavar="N", shows_default=True),
    )
    benchmark_script: str = setting(
        "benchmark_script",
        STRING,
        default="",
        description="A Python script that `benchmark` times in place of its own workloads. Give its path on the host, "
        "or the path of a single file on the controller.",
        group=Group.BENCHMARKS,
    )
    benchmark_args: tuple[str, ...] = setting(
        "benchmark_args",
        types.script_arguments,
        default=[],
        description="The arguments for `benchmark_script`, as a list, or as one line that is split as a shell would.",
        group=Group.BENCHMARKS,
        in_repr=False,
    )

    doctor_python: str = setting(
        "doctor_python",
        STRING,
        default="",
        description="The Python that `doctor` examines: a path, a name on `PATH`, or the directory of a venv. By "
        "default it is that of the environment `default`, or else `python3`.",
        group=Group.VERIFICATION,
    )
    doctor_command: tuple[str, ...] = setting(
        "doctor_command",
        types.command_words,
        description="A command that fails, as a list of words or as you would type it. `doctor` runs it, without a "
        "shell, and explains its error.",
        group=Group.VERIFICATION,
        secret=True,
    )
    doctor_timeout: int = setting(
        "doctor_timeout",
        integer(least=1),
        default=300,
        description="How many seconds `doctor` lets TensorFlow, or `doctor_command`, run.",
        group=Group.VERIFICATION,
    )


@dataclass(frozen=True)
class RolloutSettings:
    """The order in which the hosts of a fleet are changed, and when that stops."""

    canary: int = setting(
        "canary",
        types.canary_count,
        default=0,
        description="How many hosts are changed first, as canaries. If one of them does not pass, every other host is "
        "left as it is.",
        group=Group.FLEETS,
    )
    batch: str = setting(
        "batch",
        types.batch_size,
        default="100%",
        description="How many hosts are changed together after the canaries. Give a number, or a share such as `25%`.",
        group=Group.FLEETS,
    )
    max_failures: int = setting(
        "max_failures",
        types.percentage,
        default="100%",
        description="The share of the hosts that may fail. No further batch starts once more than this share of the "
        "hosts before it have failed.",
        group=Group.FLEETS,
    )


@dataclass(frozen=True)
class ClusterSettings:
    """The settings of the check of a cluster. Each host chooses an interface and a port where none is set."""

    interface: str = setting(
        "cluster_interface",
        types.network_interface,
        default="",
        description="The network interface over which the check of a cluster trains, such as `ib0`. By default it is "
        "the interface of the host's name, or else the one by which Ansible reaches the host, or else that of the "
        "host's default route.",
        group=Group.CLUSTERS,
        action="cluster",
    )
    port: int | None = setting(
        "cluster_port",
        optional(types.port_number),
        description="The port on which each host's TensorFlow listens during the check of a cluster. By default it is "
        "the first free port from 29500 on.",
        group=Group.CLUSTERS,
        action="cluster",
    )
    seconds: int = setting(
        "cluster_timeout",
        types.seconds_up_to_a_day,
        default=300,
        description="How many seconds the check of a cluster may take.",
        group=Group.CLUSTERS,
        action="cluster",
    )


@dataclass(frozen=True)
class ExportSettings:
    """What `export` writes, and where."""

    format: str = setting(
        "export",
        or_empty(one_of(*EXPORT_FORMATS, aliases=EXPORT_ALIASES)),
        description="What `export` writes: `cyclonedx` for a bill of materials, `pylock` for a `pylock.toml`, or `oci` "
        "for a container image.",
        group=Group.EXPORTS,
        action="export",
    )
    destination: types.Destination = setting(
        "export_path",
        types.destination,
        default="",
        description="The file or the directory on the controller to which `export` writes. Several locks need a "
        "directory. By default it is the current directory.",
        group=Group.EXPORTS,
        flag=Flag(
            ("-o", "--output"),
            "Write to this file or directory. By default it is the current directory.",
            metavar="PATH",
        ),
        action="export",
    )
    is_live: bool = setting(
        "export_live",
        BOOLEAN,
        default=False,
        description="Whether `export` writes the bill of materials of what is live on each host, and not of its lock.",
        group=Group.EXPORTS,
        flag=Flag(("--live",), "For cyclonedx, describe what is live, and not what is locked."),
        action="export",
    )
    base: str = setting(
        "export_base",
        STRING,
        default="",
        description="The image on which an `oci` export is built: the name of an image that Docker has, or the path of "
        "an image's archive.",
        group=Group.EXPORTS,
        flag=Flag(("--base",), "For oci, build on this image in Docker, or on this archive of one.", metavar="IMAGE"),
        action="export",
    )

    @property
    def path(self) -> Path | None:
        """The file or directory to write to, or None for the current directory."""
        return self.destination.path

    @property
    def is_directory(self) -> bool:
        return self.destination.is_directory
