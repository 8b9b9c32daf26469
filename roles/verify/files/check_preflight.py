"""Starts CUDA and runs a tiny kernel on each visible GPU, with the driver's own library and nothing else.

The controller explains a failure by its `fault`, in plugin_utils/explain/preflight.py.
"""

import ctypes
import os
from functools import partial
from typing import Any, Dict

from runner import CheckError, Checks, Task, require

KERNEL = """.version {}
.target {}
.address_size 64
.visible .entry square(.param .u64 result, .param .u32 number)
{{
    .reg .b64 %address;
    .reg .b32 %value;
    ld.param.u64 %address, [result];
    ld.param.u32 %value, [number];
    mul.lo.u32 %value, %value, %value;
    st.u32 [%address], %value;
    ret;
}}
"""
NUMBER = 1234
#: The numbers of a device's attributes for the major and minor part of its compute capability.
CAPABILITY_ATTRIBUTES = (75, 76)
#: What TensorFlow's checks need of a GPU, beside a context.
NEEDED_MIB = 1536


def checks(task: Task) -> Checks:
    """Yield the check `preflight`."""
    yield "preflight", partial(preflight, task)


def preflight(task: Task) -> str:
    """Check that CUDA starts, sees every GPU, and runs a kernel on each."""
    os.environ["CUDA_CACHE_DISABLE"] = "1"  # The driver's compiler must really run, and leave nothing behind.
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise CheckError(f"the driver's library does not load ({error})", fault="no-library") from error
    count = ctypes.c_int()
    call(driver, "", "cuInit", 0)
    call(driver, "", "cuDeviceGetCount", ctypes.byref(count))
    require(
        count.value >= max(1, task["gpu_count"]),
        f"CUDA sees {count.value} of {task['gpu_count']} GPUs",
        fault="too-few-gpus",
    )
    return "; ".join(run_kernel(driver, number, task["ptx"]) for number in range(count.value))


def call(driver: Any, where: str, function: str, *arguments: Any) -> None:
    """Call a function of the driver. If it gives an error, fail the check with the error's name and `where`."""
    status = getattr(driver, function)(*arguments)
    name = ctypes.c_char_p()
    if status and hasattr(driver, "cuGetErrorName"):
        driver.cuGetErrorName(status, ctypes.byref(name))
    named = f" ({name.value.decode()})" if name.value is not None else ""
    require(not status, f"{function} gave error {status}{named}{where}", fault=f"cuda-{status}")


def run_kernel(driver: Any, number: int, ptx: Dict[str, Any]) -> str:
    """Have the driver compile PTX for one GPU, and square a number with it. Return a sentence about that GPU."""
    device = ctypes.c_int()
    name = ctypes.create_string_buffer(256)
    major = ctypes.c_int()
    minor = ctypes.c_int()
    ask = partial(call, driver, f" on GPU {number}")
    ask("cuDeviceGet", ctypes.byref(device), number)
    ask("cuDeviceGetName", name, len(name), device)
    for value, attribute in zip((major, minor), CAPABILITY_ATTRIBUTES):
        ask("cuDeviceGetAttribute", ctypes.byref(value), attribute, device)
    title = f"GPU {number} ({name.value.decode(errors='replace')})"
    if major.value < 3:
        return f"{title} is too old for TensorFlow, and is left out"
    version, target = ptx.get(f"{major.value}.{minor.value}", ptx["other"])
    ask = partial(call, driver, f" on {title}")
    context = ctypes.c_void_p()
    free = ctypes.c_size_t()
    total = ctypes.c_size_t()
    ask("cuCtxCreate_v2", ctypes.byref(context), 0, device)
    ask("cuMemGetInfo_v2", ctypes.byref(free), ctypes.byref(total))
    has_room = free.value >> 20 >= NEEDED_MIB or 2 * free.value > total.value
    require(has_room, f"{title} has only {free.value >> 20} of its {total.value >> 20} MiB free", fault="gpu-full")
    module = ctypes.c_void_p()
    function = ctypes.c_void_p()
    address = ctypes.c_uint64()
    result = ctypes.c_uint32()
    where = f" on {title}, with PTX {version} for {target}"
    call(driver, where, "cuModuleLoadData", ctypes.byref(module), KERNEL.format(version, target).encode())
    ask("cuModuleGetFunction", ctypes.byref(function), module, b"square")
    ask("cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(4))
    given = ctypes.c_uint32(NUMBER)
    parameters = (ctypes.c_void_p * 2)(ctypes.addressof(address), ctypes.addressof(given))
    ask("cuLaunchKernel", function, 1, 1, 1, 1, 1, 1, 0, None, parameters, None)
    ask("cuCtxSynchronize")
    ask("cuMemcpyDtoH_v2", ctypes.byref(result), address, ctypes.c_size_t(4))
    ask("cuCtxDestroy_v2", context)
    require(result.value == NUMBER**2, f"{title} computed {result.value} as the square of {NUMBER}")
    return f"{title} ran PTX {version}"
