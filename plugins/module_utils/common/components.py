"""One record for each part of a stack and for each extra. Every list of them is derived here.

An extra that consists of Python packages and a check needs only a record at the end of `RECORDS`:

    Component("jupyter", "JupyterLab", is_extra=True, requirements=("jupyterlab", "ipykernel"), check="jupyter")

The records are named tuples, since every run on a host imports this module.
"""

from __future__ import annotations

from typing import Callable, NamedTuple


class StorePrefix(NamedTuple):
    """Says that a component's conda packages are installed together, as one entry of the store."""

    #: The entry's place among those of its kind. The interpreter's comes first.
    order: int
    #: The packages that can give the entry its name.
    main_packages: tuple[str, ...]


class Component(NamedTuple):
    """A part of a stack, or an extra. Each `_order` is its place in one list, and None leaves it out of that list."""

    name: str
    #: The name that messages and summaries show.
    title: str
    #: Its place in the order of installing. A lock's files belong only to the components that have one.
    install_order: int | None = None
    #: Its place among the versions that a report shows.
    report_order: int | None = None
    #: Its place among the keys of the setting `versions`.
    pin_order: int | None = None
    #: The component that holds its files, where it has no place of its own in the order of installing.
    part_of: str | None = None
    #: Whether a role of its name installs it.
    has_role: bool = False
    #: Whether it only serves the install, and is no part of the environment.
    is_tool: bool = False
    #: Whether every other component needs it in order to be installed.
    is_base: bool = False
    #: Whether the setting `with` takes it.
    is_extra: bool = False
    #: The accelerator, `cuda` or `rocm`, for which its shared libraries go on LD_LIBRARY_PATH.
    libraries_for: str | None = None
    #: The library by which it is recognized in a file of the user's. Without one, the setting `files` refuses it.
    library: str | None = None
    prefix: StorePrefix | None = None
    #: For an extra that needs no code in the resolver: the Python packages and the check that it adds to a plan.
    requirements: tuple[str, ...] = ()
    check: str | None = None


RECORDS = (
    Component("installer", "the installers", install_order=10, is_tool=True, is_base=True),
    Component("build_tool", "the build tools", install_order=20, is_tool=True),
    Component("cmake", "CMake", install_order=40, is_tool=True, prefix=StorePrefix(60, ("cmake",))),
    Component("python", "Python", install_order=50, has_role=True, is_base=True, prefix=StorePrefix(10, ("python",))),
    Component("rocm", "ROCm", install_order=60, report_order=10, pin_order=70, has_role=True, libraries_for="rocm"),
    Component("rocm_system", "the system libraries of ROCm", part_of="rocm"),
    Component("cuda", "CUDA", install_order=70, report_order=20, pin_order=10, has_role=True, libraries_for="cuda"),
    Component("ptxas", "ptxas", pin_order=40, part_of="cuda"),
    Component("nvshmem", "NVSHMEM", part_of="cuda"),
    Component("libgomp", "libgomp", part_of="cuda"),
    Component(
        "cudnn",
        "cuDNN",
        install_order=80,
        report_order=30,
        pin_order=20,
        has_role=True,
        libraries_for="cuda",
        library="libcudnn",
    ),
    Component("gcc", "gcc", part_of="nvcc"),
    Component("mpich", "MPICH", part_of="mpi"),
    Component("openmpi", "Open MPI", part_of="mpi"),
    Component(
        "tf_build",
        "the toolchain that builds TensorFlow",
        install_order=130,
        prefix=StorePrefix(40, ("bazel", "clangxx", "gxx_impl_linux-64")),
    ),
    Component("conda", "your conda packages", install_order=135, prefix=StorePrefix(70, ())),
    Component("linked", "the libraries that the wheel links", install_order=140),
    Component("tf_wheel", "TensorFlow", install_order=150, has_role=True),
    # The extras, in the order in which they are offered.
    Component(
        "tensorrt",
        "TensorRT",
        install_order=100,
        report_order=50,
        pin_order=50,
        has_role=True,
        is_extra=True,
        libraries_for="cuda",
        library="libnvinfer",
    ),
    Component(
        "nccl",
        "NCCL",
        install_order=90,
        report_order=40,
        pin_order=30,
        has_role=True,
        is_extra=True,
        libraries_for="cuda",
        library="libnccl",
    ),
    Component("mkl_dnn", "MKL-DNN", report_order=70, part_of="tf_wheel", has_role=True, is_extra=True),
    Component(
        "mpi",
        "MPI",
        install_order=120,
        report_order=80,
        pin_order=60,
        has_role=True,
        is_extra=True,
        prefix=StorePrefix(20, ("mpich", "openmpi")),
    ),
    Component(
        "nvcc",
        "nvcc",
        install_order=110,
        report_order=60,
        has_role=True,
        is_extra=True,
        prefix=StorePrefix(30, ("cuda-nvcc-impl", "gxx_impl_linux-64")),
    ),
    Component("keras2", "Keras 2", is_extra=True),
    Component("jupyter", "JupyterLab", is_extra=True, requirements=("jupyterlab", "ipykernel"), check="jupyter"),
    Component(
        "compiler",
        "GCC",
        install_order=30,
        report_order=90,
        is_tool=True,
        is_extra=True,
        prefix=StorePrefix(50, ("gxx_impl_linux-64", "gxx_impl_linux-aarch64")),
    ),
    Component("horovod", "Horovod", report_order=100, is_extra=True),
)


def _ordered(place_of: Callable[[Component], int | None]) -> list[Component]:
    """Return the records that have a place in a list, in the order of that list."""
    members = [record for record in RECORDS if place_of(record) is not None]
    return sorted(members, key=lambda record: place_of(record) or 0)


_INSTALLED = _ordered(lambda record: record.install_order)
_WITH_PREFIX = _ordered(lambda record: record.prefix.order if record.prefix else None)

BY_NAME = {record.name: record for record in RECORDS}
TITLES = {record.name: record.title for record in RECORDS}
INSTALL_ORDER = tuple(record.name for record in _INSTALLED)
TOOLS = tuple(record.name for record in _INSTALLED if record.is_tool)
BASE_COMPONENTS = tuple(record.name for record in _INSTALLED if record.is_base)
#: The components that have files and a role of their own, in the order of installing.
ROLE_COMPONENTS = tuple(record.name for record in _INSTALLED if record.has_role)
#: Every role that installs a component. Those whose component is a part of another come last.
COMPONENT_ROLES = ROLE_COMPONENTS + tuple(record.name for record in RECORDS if record.has_role and record.part_of)
CUDA_COMPONENTS = tuple(record.name for record in _INSTALLED if record.libraries_for == "cuda")
GPU_COMPONENTS = CUDA_COMPONENTS + tuple(record.name for record in _INSTALLED if record.libraries_for == "rocm")
#: Maps each component that can come in a file of the user's to the library by which it is recognized.
LIBRARIES = {record.name: record.library for record in _INSTALLED if record.library}
#: Maps each component that is a prefix in the store to the packages that can give that entry its name.
PREFIXES = {record.name: record.prefix.main_packages for record in _WITH_PREFIX if record.prefix}
EXTRAS = tuple(record.name for record in RECORDS if record.is_extra)
PINS = tuple(record.name for record in _ordered(lambda record: record.pin_order))
REPORTED_COMPONENTS = tuple(record.name for record in _ordered(lambda record: record.report_order))
#: The implementations of MPI. The first is the default.
MPI_LIBRARIES = tuple(record.name for record in RECORDS if record.part_of == "mpi")


def installed_with(name: str) -> str:
    """Return the component that holds the files of a component or role. For most, that is the same name."""
    record = BY_NAME.get(name)
    return record.part_of if record and record.part_of else name
