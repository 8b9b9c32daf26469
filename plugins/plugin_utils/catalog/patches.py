"""The patch that lets a wheel's element-wise kernels run on GPUs after Hopper: catalog/patches.yml."""

from dataclasses import replace

from .wheel import Wheel

PORTABLE_PTX = "portable-ptx"
#: The file of a wheel that holds the element-wise kernels.
LIBRARY = "tensorflow/libtensorflow_cc.so.2"


def with_portable_ptx(wheel: Wheel) -> Wheel:
    """Return the facts of a wheel as they are after the patch. Those of a wheel that needs none stay."""
    kernels = wheel.cuda.kernels.get("mlir") if wheel.cuda else None
    if not (wheel.cuda and kernels and kernels.ptx == ("9.0a",)):
        return wheel
    portable = replace(kernels, ptx=("9.0",))
    return replace(wheel, cuda=replace(wheel.cuda, kernels=wheel.cuda.kernels | {"mlir": portable}))
