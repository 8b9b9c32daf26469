"""Supplies the libraries that a wheel links and no host can be counted on to have, or refuses the wheel."""

from dataclasses import dataclass, field
from typing import Any

from ..base.versions import at_least, within
from ..catalog.loader import Build, Catalog
from ..catalog.wheel import Wheel
from ..config.hardware import Hardware
from ..config.request import Request
from .model import RefusedError, cause
from .wheel_constraints import NVIDIA_SONAME

#: That of Ubuntu 20.04, the oldest system that is supported.
USUAL_GLIBCXX = "3.4.28"
GPU_SONAMES = ("libcuda.so", "libnvidia-ml.so", "libamdhip", "libhsa", "librccl", "libroc", "libhip", "libMIOpen")


@dataclass
class Linked:
    builds: list[Build] = field(default_factory=list)
    components: dict[str, str] = field(default_factory=dict)
    #: Soname -> the name of the file that answers to it.
    names: dict[str, str] = field(default_factory=dict)
    mpi: str | None = None
    variables: dict[str, str] = field(default_factory=dict)


def choose_linked(wheel: Wheel, request: Request, hardware: Hardware, catalog: Catalog) -> Linked:
    linked = Linked()
    if not wheel.origin:
        return linked
    sonames = [x for x in wheel.links if not NVIDIA_SONAME.match(x) and not x.startswith(GPU_SONAMES)]
    sonames += [] if at_least(USUAL_GLIBCXX, wheel.glibcxx) else ["libstdc++.so.6"]
    for soname in sonames:
        entry = next((each for each in catalog.read("community")["linked"] if soname in each["sonames"]), None)
        if entry is None or (hardware.arch != "x86_64" and "mpi" not in entry and entry["name"] != "libstdcxx"):
            raise RefusedError(cause("wheel-links-unknown", wheel=wheel.origin, soname=soname))
        linked.names.update(
            {name: entry.get("as", name) for name in (entry["sonames"] if "name" in entry else [soname])}
        )
        if "mpi" in entry:
            _add_mpi(linked, entry, wheel, request, catalog)
        elif entry["name"] not in linked.components:
            linked.builds.append(Build("linked", entry["version"], entry["source"], entry["packages"]))
            linked.components[entry["name"]] = entry["version"]
    if wheel.executable_stack:  # From 2.41 on, glibc opens such a library only if it is told to.
        linked.variables["GLIBC_TUNABLES"] = "glibc.rtld.execstack=2"
    return linked


def _add_mpi(linked: Linked, entry: dict[str, Any], wheel: Wheel, request: Request, catalog: Catalog) -> None:
    """With `mpi` in the request, that brings the library. Otherwise it comes here, without mpi4py."""
    linked.mpi = entry["mpi"]
    if request.mpi not in ("auto", linked.mpi):
        raise RefusedError(cause("wheel-other-mpi", wheel=wheel.origin, component=linked.mpi))
    if "mpi" not in request.wanted:
        build = [each for each in catalog.builds[entry["mpi"]] if within("3.12", each.pythons)][-1]
        linked.builds.append(Build(build.component, build.version, build.source, build.packages))
        linked.components[build.component] = build.version
