"""Stands in for AMD's repositories and indexes: their layouts and names, with libraries that compute nothing."""

from tests.support.apt_repository import build_deb, publish
from tests.support.fake_nvidia import library
from tests.support.small_stack import wheel

#: Package -> its library and a function of it.
LIBRARIES = {
    "hip-runtime-amd": ("amdhip64", "hipInit"),
    "hsa-rocr": ("hsa-runtime64", "hsa_init"),
    "miopen-hip": ("MIOpen", "miopenConvolutionForward"),
    "rocblas": ("rocblas", "rocblas_sgemm"),
    "rccl": ("rccl", "ncclAllReduce"),
    **{name: (name, "version") for name in ("hipfft", "rocrand", "hipsolver", "rocsolver", "hipsparse")},
}
DEPENDS = {"hip-runtime-amd": "hsa-rocr (>= 1.3), rocminfo, libc6", "hipsolver": "other-solver | rocsolver"}
DEPENDS["rocm-llvm"] = "python3, libxml2, libdw1t64, libstdc++-11-dev | libstdc++-12-dev, libfile-which-perl"
LINKER, BITCODE = b"#!/bin/sh\necho LLD fake\n", b"BC\xc0\xde"


def _library(package):
    name, function = LIBRARIES[package]
    return f"lib{name}.so.6", library(f"lib{name}.so.6", {function: 0})


def fill_apt(top, release, suite, key, rccl_needs=""):
    directory, home = top / release.at.path, f"opt/rocm-{release.version}"
    packages = {name: {f"{home}/lib/{soname}": code} for name in LIBRARIES for soname, code in [_library(name)]}
    packages["rocblas"][f"{home}/lib/rocblas/library/TensileLibrary.dat"] = b"kernels"
    packages["miopen-hip"][f"{home}/share/miopen/db/gfx90a.db"] = b"tunings"
    packages["rocm-llvm"] = {f"{home}/lib/llvm/bin/ld.lld": LINKER, f"{home}/llvm": "lib/llvm"}
    packages["rocm-device-libs"] = {f"{home}/lib/llvm/lib/clang/19/lib/amdgcn/bitcode/ocml.bc": BITCODE}
    packages["rocminfo"] = {}
    for name, files in packages.items():
        build_deb(directory, name, "1.3-1~24.04", files, depends={**DEPENDS, "rccl": rccl_needs}.get(name, ""))
    publish(directory, key, "../../rocm.gpg.key", suite=suite)


def fill_indexes(top, release, target):
    core = {"_rocm_sdk_core/lib/llvm/bin/ld.lld": LINKER, "_rocm_sdk_core/lib/llvm/amdgcn/bitcode/ocml.bc": BITCODE}
    packages = {
        "rocm_sdk_core": core,
        "rocm_sdk_libraries": {f"_rocm_sdk_libraries/lib/{soname}": code for soname, code in map(_library, LIBRARIES)},
        f"rocm_sdk_device_{target}": {"_rocm_sdk_libraries/lib/rocblas/library/TensileLibrary.dat": b"kernels"},
    }
    for name, files in packages.items():
        for version in (release.version, "99.0.0"):
            page = top / release.at.path / name.replace("_", "-")
            _write(page / f"{name}-{version}-py3-none-linux_x86_64.whl", wheel(name, version, files))


def add_tensorflow(top, release, version, needs=()):
    name = f"tensorflow_rocm-{version}-cp312-cp312-manylinux_2_28_x86_64.whl"
    files = {"tensorflow/__init__.py": f"__version__ = {version!r}"}
    _write(top / release.wheels_at.path / name, wheel("tensorflow_rocm", version, files, needs))


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
