"""Derives a catalog entry from a TensorFlow wheel, without running any of its code."""

import io
import re
import shutil
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable
from email.parser import BytesHeaderParser
from pathlib import Path, PurePosixPath
from typing import Any

from ...module_utils.common.errors import TfrigError
from ..base.collection import missing_package
from ..base.packaging_compat import Requirement, Version
from .elf import FAULTS, Library, linked_tensorrt, read_library
from .fatbin import Code

#: Every manylinux host has these, so they are no part of an entry.
SYSTEM_LIBRARIES = re.compile(r"(ld-linux[\w-]*|lib(c|m|dl|rt|pthread|util|gcc_s|stdc\+\+|z))\.so")
#: These load only when their feature is used. Some 1.x wheels bundle a TensorRT, whose GPU code is not TensorFlow's.
OPTIONAL = re.compile(r"/contrib/|/libnvinfer")
#: For each loader function, its library and the macros that may hold the soname's version, best first.
LOADERS = {
    "Cublas": ("cublas", "TF_CUBLAS_VERSION", "TF_CUDA_LIB_VERSION"),
    "CublasLt": ("cublasLt", "TF_CUBLAS_VERSION"),
    "CudaRuntime": ("cudart", "TF_CUDART_VERSION", "TF_CUDA_VERSION"),
    "Cudnn": ("cudnn", "TF_CUDNN_VERSION"),
    "Cufft": ("cufft", "TF_CUFFT_VERSION", "TF_CUDA_LIB_VERSION"),
    "Cupti": ("cupti", "TF_CUPTI_VERSION", "TF_CUDA_VERSION"),
    "Curand": ("curand", "TF_CURAND_VERSION", "TF_CUDA_LIB_VERSION"),
    "Cusolver": ("cusolver", "TF_CUSOLVER_VERSION", "TF_CUDA_LIB_VERSION"),
    "Cusparse": ("cusparse", "TF_CUSPARSE_VERSION", "TF_CUDA_LIB_VERSION"),
    "Nccl": ("nccl", "TF_NCCL_VERSION"),
    "Nvrtc": ("nvrtc", "TF_CUDART_VERSION"),
}
#: Loaders whose version is written in TensorFlow's source, not in a header.
FIXED_SONAMES = {"CudaDriver": "libcuda.so.1", "Nvml": "libnvidia-ml.so.1", "Nvshmem": "libnvshmem_host.so.3"}
TENSORRT_HELPER = re.compile(r"/tf2tensorrt/_\w*py_utils\.so$")
HEADERS = {"cuda_config.h", "nccl_config.h", "cudnn_version.h", "rocm_config.h"}
LEVEL_FLAGS = {2: ["sse4_2"], 3: ["avx2", "fma"], 4: ["avx2", "fma", "avx512f", "avx512bw", "avx512dq", "avx512vl"]}
#: The component of each of NVIDIA's packages, by what stands between `nvidia-` and `-cu12` in its name.
DECLARED = {"cuda-runtime": "cuda", "cuda-nvcc": "ptxas", "cudnn": "cudnn", "nccl": "nccl", "nvshmem": "nvshmem"}
ROCM_LINK = "libamdhip64.so."


def inspect_wheel(path: Path, name: str = "") -> dict[str, Any]:
    """Return the facts of a wheel, with the keys of an entry of catalog/wheels.yml."""
    if not FAULTS:
        raise missing_package("pyelftools")
    faults: tuple[type[Exception], ...] = (zipfile.BadZipFile, zlib.error, EOFError, *FAULTS)
    try:
        with zipfile.ZipFile(path) as archive:
            return _inspect(archive)
    except faults as error:
        message = f"{name or path.name} is cut short, damaged or not a wheel ({error})."
        raise TfrigError("wheel-damaged", message, "Download or build it again.") from error


def _inspect(archive: zipfile.ZipFile) -> dict[str, Any]:
    members = [PurePosixPath(name) for name in archive.namelist()]
    metadata = next((name for name in members if name.match("*.dist-info/METADATA") and len(name.parts) == 2), None)
    if metadata is None:
        raise zipfile.BadZipFile("it has no METADATA")
    libraries = _read_libraries(archive, members)
    core = [library for name, library in libraries.items() if not OPTIONAL.search(str(name))]
    bundled = {name.name for name in libraries}
    links = _foreign(core, bundled)
    versions = {version for library in libraries.values() for version in library.symbol_versions}
    facts: dict[str, Any] = {
        "glibc": _highest(versions, "GLIBC_"),
        "glibcxx": _highest(versions, "GLIBCXX_") or "3.4",
        "executable_stack": any(library.executable_stack for library in libraries.values()),
        "links": sorted(links),
        "optional_links": sorted(_foreign(libraries.values(), bundled) - links),
    }
    kernels = _kernels(sum((library.gpu_code for library in core), Counter[tuple[str, Code]]()))
    cpu_level = max((library.cpu_level for library in core), default=1)
    if cpu_level in LEVEL_FLAGS:
        facts["cpu_flags"] = LEVEL_FLAGS[cpu_level]
    if core:
        facts["arch"] = core[0].machine
    macros = _macros(archive, [name for name in members if name.name in HEADERS])
    if any(soname.startswith(ROCM_LINK) for soname in links):
        facts["rocm"] = _rocm_facts(core, macros)
    elif kernels:
        loaders = {loader for library in core for loader in library.loaders}
        facts["cuda"] = {
            "version": _cuda_version(macros, links),
            "cudnn": _cudnn_version(macros, links),
            "kernels": kernels,
            "opens": [] if "libcuda.so.1" in links else _opened(loaders, macros),
            **_declared(archive.read(str(metadata))),
        }
        if tensorrt := _tensorrt_of(archive):
            facts["cuda"]["tensorrt"] = tensorrt
    return facts


def _rocm_facts(core: list[Library], macros: dict[str, str]) -> dict[str, Any]:
    if "TF_ROCM_VERSION" not in macros:
        message = "The wheel links ROCm, but has no header that says which release it was built for."
        raise TfrigError("wheel-unreadable", message, "Use a wheel that includes TensorFlow's headers.")
    number = int(macros["TF_ROCM_VERSION"])
    return {
        "version": f"{number // 10000}.{number // 100 % 100}",
        "targets": sorted({target for library in core for target in library.gfx_targets}),
        "ignores": sorted({target for library in core for target in library.gfx_garbled}),
    }


def _tensorrt_of(archive: zipfile.ZipFile) -> str | None:
    helper = next(filter(TENSORRT_HELPER.search, archive.namelist()), None)
    return linked_tensorrt(io.BytesIO(archive.read(helper))) if helper else None


def _read_libraries(archive: zipfile.ZipFile, members: list[PurePosixPath]) -> dict[PurePosixPath, Library]:
    libraries = {}
    with tempfile.TemporaryDirectory() as directory:
        copy = Path(directory, "library")
        for name in members:
            if not re.search(r"\.so(\.\d+)*$", name.name) or "local_config_rocm" in name.parts:  # A copy of RCCL.
                continue
            with archive.open(str(name)) as source, copy.open("wb") as target:
                is_elf = source.peek(4).startswith(b"\x7fELF")  # type: ignore[attr-defined]
                shutil.copyfileobj(source, target, 1 << 20)
            if is_elf:
                libraries[name] = read_library(copy)
    return libraries


def _foreign(libraries: Iterable[Library], bundled: set[str]) -> set[str]:
    """Return the sonames that the libraries link, and that neither the wheel nor every host has."""
    needed = {name for library in libraries for name in library.needed}
    return {name for name in needed - bundled if not SYSTEM_LIBRARIES.match(name)}


def _highest(symbol_versions: set[str], prefix: str) -> str | None:
    numbers = [name[len(prefix) :] for name in symbol_versions if re.fullmatch(prefix + r"[\d.]+", name)]
    return max(numbers, key=Version, default=None)


def _macros(archive: zipfile.ZipFile, headers: list[PurePosixPath]) -> dict[str, str]:
    text = "\n".join(archive.read(str(name)).decode(errors="replace") for name in headers)
    return dict(re.findall(r'^#define (\w+) "?([\d.]+)"?\s*$', text, re.MULTILINE))


def _linked_version(links: set[str], library: str) -> str:
    for soname in links:
        if soname.startswith(f"lib{library}.so."):
            return soname.partition(".so.")[2]
    message = f"The wheel has GPU code, but neither a header nor a link says which lib{library} it was built for."
    raise TfrigError("wheel-unreadable", message, "Use a wheel that includes TensorFlow's headers.")


def _cuda_version(macros: dict[str, str], links: set[str]) -> str:
    version = macros.get("TF_CUDA_VERSION") or _linked_version(links, "cudart")
    return ".".join(version.split(".")[:2])


def _cudnn_version(macros: dict[str, str], links: set[str]) -> str:
    """Return the full version where the wheel ships cuDNN's header, else the soname's."""
    if "CUDNN_MAJOR" in macros:
        return ".".join(macros[f"CUDNN_{part}"] for part in ("MAJOR", "MINOR", "PATCHLEVEL"))
    return macros.get("TF_CUDNN_VERSION") or _linked_version(links, "cudnn")


def _kernels(code: Counter[tuple[str, Code]]) -> dict[str, dict[str, Any]]:
    """Return the GPU code of each family of kernels: that of most of its fat binaries. The rest are a library's."""

    def usual(place: str, has_ptx: bool | None = None) -> Code | None:
        for (where, kind), __ in code.most_common():
            if where == place and has_ptx in (None, bool(kind.ptx)):
                return kind
        return None

    families = {"cpp": usual("cpp"), "mlir": usual("mlir")}
    # A bundled NCCL is linked into one fat binary with no PTX. The driver can link that again from its parts' PTX.
    linked = usual("cpp", has_ptx=False)
    if linked and linked != families["cpp"]:
        families["nccl"] = (usual("relocatable") or linked)._replace(machine_code=linked.machine_code)
    return {
        name: {"machine_code": list(kind.machine_code), "ptx": list(kind.ptx), "ptx_version": kind.ptx_version}
        for name, kind in families.items()
        if kind
    }


def _opened(loaders: set[str], macros: dict[str, str]) -> list[str]:
    """Return the sonames that these loader functions open at run time."""
    sonames = {FIXED_SONAMES[loader] for loader in loaders & FIXED_SONAMES.keys()}
    for loader in loaders & LOADERS.keys():
        library, *candidates = LOADERS[loader]
        if version := next((macros[name] for name in candidates if name in macros), None):
            sonames.add(f"lib{library}.so.{version}")
    return sorted(sonames)


def _declared(metadata: bytes) -> dict[str, dict[str, str]]:
    """Return the oldest versions that the wheel's own `and-cuda` extra accepts, and the ranges that it leaves open."""
    floors = {}
    ranges = {}
    for line in BytesHeaderParser().parsebytes(metadata).get_all("Requires-Dist", []):
        found = re.match(rf"nvidia-({'|'.join(DECLARED)})-cu\d+", line)
        if not found:
            continue
        component = DECLARED[found[1]]
        bounds = sorted(Requirement(line).specifier, key=str, reverse=True)
        lower = [bound.version for bound in bounds if bound.operator in ("==", ">=")]
        if lower and component not in ("cuda", "ptxas"):
            floors[component] = lower[-1]
        if bounds and all(bound.operator != "==" for bound in bounds):
            ranges[component] = ",".join(map(str, bounds))
    return {"declares": floors, "ranges": ranges} if ranges else {"declares": floors}
