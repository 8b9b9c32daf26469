"""What a CUDA wheel asks of the libraries, whatever the GPU."""

import re
from collections.abc import Iterator

from ...module_utils.common.errors import not_none
from ..base.versions import agree, at_least, parts, shortened, within
from ..catalog.loader import Catalog, Toolkit
from ..catalog.wheel import Wheel
from .model import Cause, cause

#: Matches NVIDIA's libraries, less those of the driver.
NVIDIA_SONAME = re.compile(r"lib(?!cuda\.so|nvidia-ml\.so)(cu|nv|nccl)")
#: Sonames that come from a component of their own. The toolkit must provide all other CUDA ones.
OWN_COMPONENT = {"cudnn": "libcudnn.so", "nccl": "libnccl.so", "nvshmem": "libnvshmem_host.so", "libgomp": "libgomp.so"}
#: Only the profiler opens this library, whose soname changes with each minor version of CUDA 11.
PROFILER_LIBRARY = "libcupti"
#: TensorFlow opens the plugins' library too, from this TensorRT on.
TENSORRT_PLUGINS = "5"


def compiled_tensorrt(wheel: Wheel, catalog: Catalog) -> str | None:
    """Return the version of TensorRT that a wheel was compiled against, or None if it was built without."""
    for rule in catalog.rules_of(wheel):
        if rule.tensorrt:
            return rule.tensorrt
    if wheel.cuda and wheel.cuda.tensorrt:
        return wheel.cuda.tensorrt
    linked = [soname for soname in (*wheel.links, *wheel.optional_links) if soname.startswith("libnvinfer.so.")]
    return linked[0].rpartition(".")[2] if linked and wheel.origin else None


def _names_another_release(soname: str, cuda: str) -> bool:
    """Return whether a soname is another toolkit's. Up to CUDA 10.0 each holds its version: libcublas.so.9.0."""
    named = soname.partition(".so.")[2]
    return "." in named and parts(named) < (10, 1) and not agree(named, cuda)


class WheelFit:
    """Says which versions of CUDA and its libraries one wheel can use."""

    def __init__(self, wheel: Wheel, catalog: Catalog) -> None:
        facts = not_none(wheel.cuda)
        self._wheel = wheel
        self._catalog = catalog
        rules = catalog.rules_of(wheel)
        #: The version of each component that the wheel was compiled against.
        self.built = {
            **facts.declares,
            "cuda": facts.version,
            "cudnn": next((rule.cudnn for rule in rules if rule.cudnn), facts.cudnn),
        }
        if tensorrt := compiled_tensorrt(wheel, catalog):
            self.built["tensorrt"] = tensorrt
        named = (rule.tensorrt_soname for rule in rules if rule.tensorrt_soname)
        self._tensorrt_soname = next(named, shortened(tensorrt or "0", 1))

    @property
    def loaded_components(self) -> set[str]:
        """The components beyond the toolkit whose libraries the wheel loads."""
        sonames = (*self._wheel.sonames, *self._wheel.optional_links)
        found = {name for name, start in OWN_COMPONENT.items() if any(soname.startswith(start) for soname in sonames)}
        if any(soname.startswith("libnvinfer") for soname in self._wheel.links):
            found.add("tensorrt")
        return found

    def libraries(self, toolkit: Toolkit, components: dict[str, str]) -> list[str]:
        """Return the sonames that must load. Releases before 1.14 open CUPTI with no trace in their files."""
        found = {soname for soname in self._wheel.sonames if NVIDIA_SONAME.match(soname)}
        found.difference_update(self._profiler_sonames_lacking_in(toolkit.version))
        found.update(soname for soname in toolkit.provides if soname.startswith(PROFILER_LIBRARY))
        if "nccl" in components:
            found.add("libnccl.so.2")
        if "libgomp" in components:
            found.add("libgomp.so.1")
        if "tensorrt" in components:
            found.add(f"libnvinfer.so.{self._tensorrt_soname}")
            if at_least(self._tensorrt_soname, TENSORRT_PLUGINS):
                found.add(f"libnvinfer_plugin.so.{self._tensorrt_soname}")
        return sorted(found)

    def lost_features(self, toolkit: Toolkit) -> Iterator[Cause]:
        """Yield a warning for each library that only one feature opens, and that the toolkit has under another name."""
        for soname in self._profiler_sonames_lacking_in(toolkit.version):
            yield cause("profiler-mismatch", tensorflow=self._wheel.version, soname=soname, cuda=toolkit.version)

    def objections(self, component: str, version: str, toolkit: Toolkit | None) -> Iterator[Cause]:
        """Yield each reason that the wheel cannot use this version of a component."""
        about = {"tensorflow": self._wheel.version, "component": component, "version": version}
        if component == "ptxas" and toolkit and not at_least(version, toolkit.version):
            yield cause("ptxas-too-old", cuda=toolkit.version, **about)
        if component == "cuda":
            for soname in self._sonames_lacking_in(version):
                if not soname.startswith(PROFILER_LIBRARY):
                    yield cause("pin-wrong-soname", soname=soname, **about)
        if component == "tensorrt" and not agree(version, self._tensorrt_soname):
            yield cause("pin-wrong-soname", soname=f"libnvinfer.so.{self._tensorrt_soname}", **about)
        if built := self.built.get(component):
            # TensorFlow itself refuses a TensorRT of an older patch.
            floor = built if component == "tensorrt" else shortened(built, 2)
            if parts(version)[0] != parts(built)[0] or not at_least(version, floor):
                yield cause("pin-not-built-against", built=built, **about)
        for fault in self._catalog.faults:
            if fault.component == component and not fault.gpus and within(version, fault.versions):
                yield cause("component-fault", reason=fault.reason, **about)

    def _profiler_sonames_lacking_in(self, cuda: str) -> list[str]:
        return [soname for soname in self._sonames_lacking_in(cuda) if soname.startswith(PROFILER_LIBRARY)]

    def _sonames_lacking_in(self, cuda: str) -> list[str]:
        """Return the sonames that the wheel expects of the toolkit, and that this version does not provide."""
        own = (*OWN_COMPONENT.values(), "libnvinfer")
        expected = [name for name in self._wheel.sonames if NVIDIA_SONAME.match(name) and not name.startswith(own)]
        provided = next((toolkit.provides for toolkit in self._catalog.toolkits if toolkit.version == cuda), None)
        if provided:
            return [soname for soname in expected if soname not in provided]
        return [soname for soname in expected if _names_another_release(soname, cuda)]
