"""What a CUDA wheel asks of the libraries, whatever the GPU."""

import re
from collections.abc import Iterator

from ...module_utils.common.errors import not_none
from ..base.versions import agree, at_least, parts, shortened, within
from ..catalog.loader import Catalog, Toolkit
from ..catalog.wheel import Wheel
from .model import Cause, cause

#: NVIDIA's libraries, less those of the driver.
NVIDIA_SONAME = re.compile(r"lib(?!cuda\.so|nvidia-ml\.so)(cu|nv|nccl)")
#: Sonames that come from a component of their own. The toolkit must provide all other CUDA ones.
OWN_COMPONENT = {"cudnn": "libcudnn.so", "nccl": "libnccl.so", "nvshmem": "libnvshmem_host.so", "libgomp": "libgomp.so"}
#: TensorFlow opens the plugins' library too, from this TensorRT on.
TENSORRT_PLUGINS = "5"


def compiled_tensorrt(wheel: Wheel, catalog: Catalog) -> str | None:
    ruled = next((rule.tensorrt for rule in catalog.rules_of(wheel) if rule.tensorrt), None)
    linked = [x.rpartition(".")[2] for x in (*wheel.links, *wheel.optional_links) if x.startswith("libnvinfer.so.")]
    return ruled or (wheel.cuda.tensorrt if wheel.cuda else None) or next(iter(linked if wheel.origin else ()), None)


def _names_another_release(soname: str, cuda: str) -> bool:
    """Up to CUDA 10.0 every soname holds the toolkit's own version, such as libcublas.so.9.0."""
    named = soname.partition(".so.")[2]
    return "." in named and parts(named) < (10, 1) and not agree(named, cuda)


class WheelFit:
    def __init__(self, wheel: Wheel, catalog: Catalog) -> None:
        facts = not_none(wheel.cuda)
        self._wheel, self._catalog = wheel, catalog
        rules = catalog.rules_of(wheel)
        #: Component -> the version that the wheel was compiled against.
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
        sonames = (*self._wheel.sonames, *self._wheel.optional_links)
        found = {name for name, start in OWN_COMPONENT.items() if any(each.startswith(start) for each in sonames)}
        return found | {"tensorrt" for soname in self._wheel.links if soname.startswith("libnvinfer")}

    def libraries(self, toolkit: Toolkit, components: dict[str, str]) -> list[str]:
        """The sonames that must load. Releases before 1.14 open CUPTI with no trace in their files."""
        found = {soname for soname in self._wheel.sonames if NVIDIA_SONAME.match(soname)}
        found.update(soname for soname in toolkit.provides if soname.startswith("libcupti"))
        found.update(
            soname for name, soname in (("nccl", "libnccl.so.2"), ("libgomp", "libgomp.so.1")) if name in components
        )
        if "tensorrt" in components:
            found.add(f"libnvinfer.so.{self._tensorrt_soname}")
            if at_least(self._tensorrt_soname, TENSORRT_PLUGINS):
                found.add(f"libnvinfer_plugin.so.{self._tensorrt_soname}")
        return sorted(found)

    def objections(self, component: str, version: str, toolkit: Toolkit | None) -> Iterator[Cause]:
        about = {"tensorflow": self._wheel.version, "component": component, "version": version}
        if component == "ptxas" and toolkit and not at_least(version, toolkit.version):
            yield cause("ptxas-too-old", cuda=toolkit.version, **about)
        if component == "cuda":
            provided = next((each.provides for each in self._catalog.toolkits if each.version == version), None)
            for soname in self._toolkit_sonames():
                if soname not in provided if provided else _names_another_release(soname, version):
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

    def _toolkit_sonames(self) -> list[str]:
        own = (*OWN_COMPONENT.values(), "libnvinfer")
        return [name for name in self._wheel.sonames if NVIDIA_SONAME.match(name) and not name.startswith(own)]
