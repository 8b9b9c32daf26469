"""A host's facts about its GPU driver, and the controller's plans for it."""

from __future__ import annotations

from .data import Data, field
from .text import Text


class KernelFacts(Data):
    kernel: str
    #: The one that the next boot starts, and the metapackages that bring later ones, such as `generic`.
    boot_kernel: str
    kernel_lines: list[str]
    secure_boot: bool
    key_enrolled: bool
    is_root: bool
    boot_id: str
    changed_since_boot: bool
    #: Whether a change was cut off, and is still to be undone.
    interrupted: bool


class NvidiaFacts(KernelFacts):
    #: The versions of the loaded module, the module on disk and the libraries.
    loaded: str | None
    on_disk: str | None
    libraries: str | None
    #: Whether the module on disk, and the loaded one, are the open ones. None where that is not known.
    is_open: bool | None
    loaded_is_open: bool | None
    #: Of the module on disk: `none`, or whether its key is `enrolled` or some `other`.
    signature: str
    conflicting: str | None
    blacklisted: bool
    runfile: bool
    packages: dict[str, str]
    desktop: bool
    fabric_active: bool
    has_subnet_manager: bool
    jobs: list[str]


class AmdgpuFacts(KernelFacts):
    loaded: bool
    on_disk: bool
    dkms: str | None
    users: list[str]
    denied_users: list[str]


class Choice(Data):
    """One way to install. With `version`, the driver's libraries are there and stay as they are."""

    branch: int
    packages: list[str]
    signed: bool = False
    #: Beside the driver's own packages.
    hold: list[str] = field(default_factory=list)
    fabric: list[str] = field(default_factory=list)
    version: str | None = None
    is_open: bool | None = None
    #: The package that gives a `{kernel}` its module, or the headers to build it.
    per_kernel: str | None = None
    #: Taken for each `{kernel}`, where apt has them.
    optional: list[str] = field(default_factory=list)


class NvidiaPlan(Data):
    #: What is, and what will be done about it, for people.
    reason: Text
    floor: str
    #: None of them: the packages are there, and only have to come into use.
    choices: list[Choice] = field(default_factory=list)
    source: str = ""
    replaces: bool = False
    remove_runfile: bool = False
    fabric: bool = False
    #: Whether the NVSwitches are managed through InfiniBand.
    infiniband: bool = False
    desktop: bool = False
    image: bool = False
    #: Whether any step needs root. Without one, only a reboot is left.
    has_steps: bool = True


class AmdgpuPlan(Data):
    reason: Text
    users: list[str]
    #: Lists of packages, of which the first that apt can install is taken.
    choices: list[list[str]] = field(default_factory=list)
    #: The directory of AMD's own driver, where the kernel's will not do.
    dkms: str | None = None
    image: bool = False
    has_steps: bool = True


class VendorRepository(Data):
    name: str
    url: str = field(repr=False)
    #: In base64. The controller has checked it against the fingerprints.
    key: str
    fingerprints: tuple[str, ...]
    suite: str = "/"
    area: str = ""
    #: `user:password`
    login: str | None = field(default=None, repr=False)


class Simulation(Data):
    """What apt would do with `arguments`."""

    arguments: list[str]
    install: dict[str, str]
    remove: list[str]
    #: The present versions of all those.
    before: dict[str, str | None]


class DriverChange(Data):
    changed: bool
    held: list[str]
