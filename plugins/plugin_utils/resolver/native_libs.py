"""Supplies the libraries that a wheel links and no host can be counted on to have, or refuses the wheel."""

from dataclasses import dataclass, field

from ..base.versions import at_least, within
from ..catalog.community import LinkedLibrary
from ..catalog.loader import Build, Catalog
from ..catalog.wheel import Wheel
from ..config.hardware import Hardware
from ..config.request import Request
from .model import RefusedError, cause
from .wheel_constraints import NVIDIA_SONAME

#: The version of libstdc++ in Ubuntu 20.04, the oldest system that is supported.
USUAL_GLIBCXX = "3.4.28"
GPU_SONAMES = ("libcuda.so", "libnvidia-ml.so", "libamdhip", "libhsa", "librccl", "libroc", "libhip", "libMIOpen")


@dataclass
class Linked:
    """What a plan gains from the libraries that its wheel links."""

    builds: list[Build] = field(default_factory=list)
    components: dict[str, str] = field(default_factory=dict)
    #: Maps each soname to the name of the file that answers to it.
    names: dict[str, str] = field(default_factory=dict)
    mpi: str | None = None
    variables: dict[str, str] = field(default_factory=dict)


def choose_linked(wheel: Wheel, request: Request, hardware: Hardware, catalog: Catalog) -> Linked:
    """Return what must be supplied to a wheel. Those on PyPI bring their own libraries, and need nothing."""
    linked = Linked()
    if not wheel.origin:
        return linked
    sonames = [name for name in wheel.links if not NVIDIA_SONAME.match(name) and not name.startswith(GPU_SONAMES)]
    if not at_least(USUAL_GLIBCXX, wheel.glibcxx):
        sonames.append("libstdc++.so.6")
    for soname in sonames:
        library = _library_for(soname, wheel, hardware, catalog)
        if library.mpi:
            linked.names[soname] = library.file or soname
            _add_mpi(linked, library.mpi, wheel, request, catalog)
        elif library.name not in linked.components:
            linked.names.update({name: library.file or name for name in library.sonames})
            linked.builds.append(Build("linked", library.version, library.source, library.packages))
            linked.components[library.name] = library.version
    if wheel.executable_stack:  # From 2.41 on, glibc opens such a library only if it is told to.
        linked.variables["GLIBC_TUNABLES"] = "glibc.rtld.execstack=2"
    return linked


def _library_for(soname: str, wheel: Wheel, hardware: Hardware, catalog: Catalog) -> LinkedLibrary:
    """Return what supplies a soname, or refuse the wheel. Only MPI and libstdc++ can be had beyond x86-64."""
    library = next((library for library in catalog.linked_libraries if soname in library.sonames), None)
    if library and (hardware.arch == "x86_64" or library.mpi or library.name == "libstdcxx"):
        return library
    raise RefusedError(cause("wheel-links-unknown", wheel=wheel.origin, soname=soname))


def _add_mpi(linked: Linked, mpi: str, wheel: Wheel, request: Request, catalog: Catalog) -> None:
    """Add the MPI library that the wheel links, without mpi4py. If the request has `mpi`, that extra brings it."""
    linked.mpi = mpi
    if request.mpi not in ("auto", mpi):
        raise RefusedError(cause("wheel-other-mpi", wheel=wheel.origin, component=mpi))
    if "mpi" not in request.wanted:
        newest = [build for build in catalog.builds[mpi] if within("3.12", build.pythons)][-1]
        linked.builds.append(Build(newest.component, newest.version, newest.source, newest.packages))
        linked.components[newest.component] = newest.version
