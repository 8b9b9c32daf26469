"""A host's facts about its GPU driver, and the controller's plans for it."""

from __future__ import annotations

from .data import Data, field
from .text import Text


class KernelFacts(Data):
    """The facts about a host on which the driver of either vendor depends."""

    kernel: str
    #: The kernel that the next boot starts.
    boot_kernel: str
    #: The lines whose metapackages bring later kernels, such as `generic`.
    kernel_lines: list[str]
    secure_boot: bool
    key_enrolled: bool
    is_root: bool
    boot_id: str
    changed_since_boot: bool
    #: Whether a change was cut off, and is still to be undone.
    interrupted: bool


class NvidiaFacts(KernelFacts):
    """The state of NVIDIA's driver on a host."""

    #: The versions of the loaded module, the module on disk and the libraries.
    loaded: str | None
    on_disk: str | None
    libraries: str | None
    #: Whether the module on disk, and the loaded one, are the open ones. None where that is not known.
    is_open: bool | None
    loaded_is_open: bool | None
    #: The key that has signed the module on disk: `none`, one that is `enrolled`, or some `other`.
    signature: str
    #: The kernel's own driver, such as `nouveau`, if it has taken a card.
    conflicting: str | None
    blacklisted: bool
    #: Whether NVIDIA's .run file has installed the driver.
    runfile: bool
    #: The driver's version in each of its installed packages.
    packages: dict[str, str]
    desktop: bool
    fabric_active: bool
    has_subnet_manager: bool
    #: The processes that have a GPU open, as `PID (name)`.
    jobs: list[str]


class AmdgpuFacts(KernelFacts):
    """The state of AMD's kernel driver on a host, and who may use it."""

    loaded: bool
    on_disk: bool
    #: The version of the package amdgpu-dkms, if it is installed.
    dkms: str | None
    users: list[str]
    denied_users: list[str]


class Choice(Data):
    """One way to install NVIDIA's driver. With `version`, the driver's libraries are there and stay as they are."""

    branch: int
    packages: list[str]
    signed: bool = False
    #: The packages to put on hold, besides the driver's own.
    hold: list[str] = field(default_factory=list)
    #: The names that the fabric manager's package may have. The first that apt has is taken.
    fabric: list[str] = field(default_factory=list)
    version: str | None = None
    is_open: bool | None = None
    #: The package that gives a `{kernel}` its module, or the headers to build it.
    per_kernel: str | None = None
    #: The packages to add for each `{kernel}`, where apt has them.
    optional: list[str] = field(default_factory=list)


class NvidiaPlan(Data):
    """What to do on a host so that it gets a fitting NVIDIA driver."""

    #: The state of the driver and what will be done about it, for the user.
    reason: Text
    #: The oldest version of the driver that will do.
    floor: str
    #: The ways to install, best first. With none, the packages are there and only have to come into use.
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
    """What to do on a host so that its users get a working AMD GPU."""

    reason: Text
    users: list[str]
    #: Lists of packages, of which the first that apt can install is taken.
    choices: list[list[str]] = field(default_factory=list)
    #: The directory of AMD's own driver, where the kernel's will not do.
    dkms: str | None = None
    image: bool = False
    has_steps: bool = True


class VendorRepository(Data):
    """An apt repository of NVIDIA's or AMD's, or a mirror of it."""

    name: str
    url: str = field(repr=False)
    #: The signing key, in base64. The controller has checked it against the fingerprints.
    key: str
    fingerprints: tuple[str, ...]
    suite: str = "/"
    area: str = ""
    #: The mirror's login, as `user:password`.
    login: str | None = field(default=None, repr=False)


class Simulation(Data):
    """What apt would do with `arguments`."""

    arguments: list[str]
    install: dict[str, str]
    remove: list[str]
    #: The present version of each package that would be installed or removed.
    before: dict[str, str | None]


class DriverChange(Data):
    """Whether the set-up of a driver has changed the host, and which packages it has put on hold."""

    changed: bool
    held: list[str]
