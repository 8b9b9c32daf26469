"""The operations of gc and uninstall."""

from __future__ import annotations

from ..generation import checkouts
from ..generation.environment import Environment
from ..hardware import site
from .base import Host, Operation
from .cleaner import Cleaned, Cleaner


class CollectGarbage(Operation[Cleaned]):
    """Remove old generations, and the entries and downloads that nothing needs any more."""

    #: How many generations stay beside the live one.
    keep: int
    keep_cache: bool
    #: Whether the generations that modules name stay, or which of them. None leaves it to the host.
    keep_modules: bool | list[str] | None = None
    #: Whether other nodes use ROOT. None leaves it to ROOT's file system.
    is_shared: bool | None = None
    #: The environments whose generations may go. If none is named, those of all may.
    names: tuple[str, ...] = ()
    supports_dry = True

    def run(self, host: Host) -> Cleaned:
        is_shared = host.root.is_shared() if self.is_shared is None else self.is_shared
        is_site = is_shared or site.has_modules()

        def keeps_module(environment: Environment, version: str) -> bool:
            if self.keep_modules is None:
                return is_site and not checkouts.project_of(host.root, environment.name)
            if isinstance(self.keep_modules, bool):
                return self.keep_modules
            # `2.16` keeps 2.16.2 of every environment, and `default/2.16` that of one.
            prefixes = tuple(f"{kept}." for kept in self.keep_modules)
            return f"{version}.".startswith(prefixes) or f"{environment.modules.name}/{version}.".startswith(prefixes)

        names = tuple(map(host.name_in_root, self.names))
        return Cleaner(host).collect(self.keep, self.keep_cache, keeps_module, names)


class Uninstall(Operation[Cleaned]):
    """Remove environments, or all that tfrig has put into ROOT."""

    #: The environments to remove. If none is named, everything goes.
    names: tuple[str, ...]
    #: Whether to remove even what processes are using.
    force: bool
    supports_dry = True

    def run(self, host: Host) -> Cleaned:
        return Cleaner(host).uninstall(tuple(map(host.name_in_root, self.names)), self.force)
