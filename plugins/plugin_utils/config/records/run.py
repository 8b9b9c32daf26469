"""The settings of a run that most commands read."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ....module_utils.common.file_sources import MIRRORED_SOURCES
from . import environment_types
from . import run_types as types
from .common_types import BOOLEAN, MAPPING, PATH, integer, one_of, optional
from .model import Flag, Group, Scope, setting


@dataclass(frozen=True)
class RunSettings:
    """Where a run finds its environments and files, and what it may do to a host."""

    #: This is the value as it was typed. `Settings.project` is the file that it leads to.
    project_path: str = setting(
        "project",
        types.unchecked("path"),
        description="The directory, on the controller, of a project that has a `tfrig.yml`. The project's settings and "
        "locks are used, and every other variable wins over them.",
        group=Group.PROJECTS,
        flag=Flag(
            ("--project",),
            "Use the project in this directory. By default it is the nearest, upwards, with a tfrig.yml.",
            metavar="DIR",
            path="directory",
        ),
        in_set_option=False,
    )
    #: `parse_settings` puts each environment of this run here, with all the settings that it inherits. They are not
    #: parsed yet, so that a mistake in one environment does not stop the others.
    envs: dict[str, dict[str, Any]] = setting(
        "envs",
        types.environment_entries,
        description="Several environments, as a mapping from each one's name to its own settings, which are written "
        'without the prefix: `{old: {tensorflow: "2.10"}, main: {}}`. An entry inherits each setting that it does not '
        "have. An environment stays installed when its entry is removed. Without this setting there is one "
        "environment, named `default`.",
        group=Group.PROJECTS,
        in_set_option=False,
    )
    #: An environment that is named here, and is only installed, has no settings in `envs`.
    only: tuple[str, ...] = setting(
        "only",
        types.environment_names,
        default=[],
        description="The names of the environments to which this run is limited. For `rollback`, `verify` and "
        "`uninstall`, an environment need only be installed, and need not be configured.",
        group=Group.PROJECTS,
        flag=Flag(("--env",), "Work only on this one of the project's environments.", metavar="NAME"),
    )
    root: str | None = setting(
        "root",
        optional(types.host_directory),
        description="ROOT, the directory on the host in which tfrig keeps its environments. By default it is "
        "`/opt/tfrig` for root, and `~/.local/share/tfrig` for any other user.",
        group=Group.PROJECTS,
        flag=Flag(
            ("--root",), "Keep environments in this directory.", metavar="DIR", path="directory", envvar="TFRIG_ROOT"
        ),
    )
    shared_root: bool | None = setting(
        "shared_root",
        optional(BOOLEAN, "auto"),
        default="auto",
        description="Whether other nodes use the same ROOT. `auto` decides by the type of its file system, and takes "
        "NFS or Lustre, for example, to be shared.",
        group=Group.PROJECTS,
    )
    lock_dir: Path = setting(
        "lock_dir",
        types.lock_directory,
        description="The directory on the controller that holds the locks. By default it is `locks/` in the project, "
        "or else beside the inventory, or else in the current directory.",
        group=Group.PROJECTS,
    )
    update: bool | tuple[str, ...] = setting(
        "update",
        types.packages_to_update,
        default=False,
        description="Whether to renew the lock. `true` resolves everything again. A list of packages moves only those "
        "packages, and what their new versions force to move.",
        group=Group.PROJECTS,
    )
    frozen: bool = setting(
        "frozen",
        BOOLEAN,
        default=False,
        description="Whether to fail where a lock is missing or does not match the settings, in place of writing one.",
        group=Group.PROJECTS,
        flag=Flag(("--frozen",), "Fail where the lock is missing or stale."),
    )

    relock: bool = setting(
        "relock",
        BOOLEAN,
        default=False,
        description="Whether to make the lock again although it is current, and keep its versions. A lock of an older "
        "tfrig gains what this one records.",
        group=Group.PROJECTS,
        flag=Flag(("--relock",), "Make the lock again, and keep its versions."),
    )
    install_groups: tuple[str, ...] = setting(
        "install_groups",
        environment_types.section_names,
        default=[],
        description="The groups of packages to install. A playbook installs no others. The command also installs "
        "`dev`, unless it is given `--no-dev`.",
        group=Group.PACKAGES,
        flag=Flag(("--group",), "Install this group of packages too.", "NAME", multiple=True, spells_list=True),
    )
    lock_timeout: int = setting(
        "lock_timeout",
        integer(least=1),
        default=300,
        description="How many seconds the search for versions that fit together may take, for each lock.",
        group=Group.PACKAGES,
    )
    switch: bool = setting(
        "switch",
        BOOLEAN,
        default=True,
        description="Whether an install makes its new generation live. With `false` it stages that generation, which "
        "is then verified and can be tried, until `switch` makes it live.",
        group=Group.VERIFICATION,
    )
    repair_tries: int = setting(
        "repair_tries",
        integer(least=0),
        default=6,
        description="How many other sets of versions an install may try when a check fails for a choice of tfrig's "
        "own. With 0 it tries none.",
        group=Group.VERIFICATION,
    )
    cache_dir: Path = setting(
        "cache_dir",
        PATH,
        default="~/.cache/tfrig",
        description="The directory of the controller's cache. It also holds the downloads that an install on the "
        "controller itself keeps.",
        group=Group.NETWORK,
        flag=Flag(
            ("--cache-dir",),
            "Keep downloads in this directory.",
            metavar="DIR",
            path="directory",
            envvar="TFRIG_CACHE_DIR",
        ),
    )
    mirrors: dict[str, str] = setting(
        "mirrors",
        types.mirror_urls,
        default={},
        description="The URLs of mirrors, by the source that each replaces. The URL for `pypi` is a simple index, that "
        "for `conda` is the directory of the conda-forge channel itself, and that for `nvidia` is the directory that "
        "holds `cuda/repos` and `machine-learning/repos`. The keys are "
        f"{', '.join(f'`{source}`' for source in MIRRORED_SOURCES)}. A URL may hold `user:password@`. By default tfrig "
        "follows the settings of uv, pip and conda on the controller, and otherwise uses "
        "the public registries.",
        group=Group.NETWORK,
        secret=True,
    )
    proxy: str | None = setting(
        "proxy",
        optional(types.proxy_url),
        description="The proxy through which the controller and the hosts download. By default each machine follows "
        "its own `HTTPS_PROXY`.",
        group=Group.NETWORK,
        secret=True,
    )
    ca_bundle: Path | None = setting(
        "ca_bundle",
        optional(PATH),
        description="A PEM file on the controller, whose certificates the controller and the hosts trust beside their "
        "own while they download. By default it is the file that `SSL_CERT_FILE`, `REQUESTS_CA_BUNDLE`, "
        "`CURL_CA_BUNDLE` or `PIP_CERT` names.",
        group=Group.NETWORK,
    )
    fetch: str = setting(
        "fetch",
        one_of("auto", "controller", "hosts", aliases={"host": "hosts"}),
        default="auto",
        description="Which machine downloads the files. With `controller`, the controller downloads each file once for "
        "all hosts. With `hosts`, each host downloads for itself. `auto` chooses the controller where the inventory "
        "has more than one remote host, and for a host that cannot reach a source.",
        group=Group.NETWORK,
    )
    bundle: Path | None = setting(
        "bundle",
        optional(types.input_file),
        description="The path of a bundle on the controller. The `bundle` command writes it, by default as "
        "`./tfrig-bundle.tar`. When this is set, every other command takes its locks and files from the bundle alone.",
        group=Group.NETWORK,
        flag=Flag(
            ("-o", "--output"),
            "Write the bundle to this file. By default it is tfrig-bundle.tar.",
            metavar="FILE",
            in_messages=False,
        ),
    )

    hardware: dict[str, Any] = setting(
        "hardware",
        MAPPING,
        default={},
        description="Hardware that you declare. Each key replaces what the probe finds under that key. A GPU may be "
        'given by its name, as in `{gpus: [{name: "RTX 4090"}]}`.',
        group=Group.HARDWARE,
    )
    probe: bool = setting(
        "probe",
        BOOLEAN,
        default=True,
        description="Whether to ask each host what hardware it has. With `false`, `plan` and `lock` contact no host, "
        "and go by the declared hardware.",
        group=Group.HARDWARE,
    )
    driver: str = setting(
        "driver",
        one_of("auto", "upgrade", "keep", "image"),
        default="auto",
        description="What tfrig may do to the GPU's driver. `auto` installs a driver that is missing, `upgrade` may "
        "also replace one that is too old, and `keep` never touches the driver. `image` installs the driver for the "
        "declared GPU, and does not load it.",
        group=Group.HARDWARE,
    )
    driver_source: str = setting(
        "driver_source",
        one_of("auto", "ubuntu", "debian", "nvidia"),
        default="auto",
        description="Whose packages of the NVIDIA driver to install: those of `ubuntu`, `debian` or `nvidia`. `auto` "
        "takes the distribution's own wherever it has a driver that fits.",
        group=Group.HARDWARE,
    )
    gpu_users: tuple[str, ...] = setting(
        "gpu_users",
        types.user_names,
        default=[],
        description="The users who must be able to use AMD GPUs. They are added to the group of `/dev/kfd`, and an "
        "install as root runs its checks as the first of them. By default it is the user who connects.",
        group=Group.HARDWARE,
    )
    apt_timeout: int = setting(
        "apt_timeout",
        integer(least=0),
        default=600,
        description="How many seconds the install of a driver waits for another program that is using apt.",
        group=Group.HARDWARE,
    )
    reboot: bool = setting(
        "reboot",
        BOOLEAN,
        default=False,
        description="Whether tfrig may reboot a host whose new driver needs that. The controller is never rebooted.",
        group=Group.HARDWARE,
    )

    check_hashes: bool = setting(
        "check_hashes",
        BOOLEAN,
        default=False,
        description="Whether to compare the content of each installed file with its manifest. By default only its "
        "size, time and mode are compared.",
        group=Group.VERIFICATION,
        flag=Flag(("--check-hashes",), "Compare every file's content, not only its size and time."),
    )
    skip_checks: tuple[str, ...] = setting(
        "skip_checks",
        types.check_patterns,
        default=[],
        description="The checks to waive, by their names or by patterns such as `gpu*-xla`. The report shows each of "
        "them as `skipped`, with a warning.",
        group=Group.VERIFICATION,
        scope=Scope.PROJECT,
    )
    report_dir: Path | None = setting(
        "report_dir",
        types.report_directory,
        description="The directory on the controller in which to write each host's report as `HOST.json`, the page "
        "`fleet.html`, and the chart of a benchmark.",
        group=Group.FLEETS,
    )
