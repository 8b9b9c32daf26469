"""Runs one of TensorFlow's element-wise kernels on this machine's GPU, through the driver alone."""

import ctypes
from ctypes import byref, c_float, c_uint32, c_uint64, c_void_p

#: So many elements fit one block of any such kernel.
ELEMENTS = 256
#: The kernel takes the count, and for its input and its output two addresses, an offset, a size and a stride.
PARAMETERS = ["u32", *["u64", "u64", "u32", "u32", "u32"] * 2]


def driver():
    """Return the started driver, or None if this machine has no GPU."""
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    return None if cuda.cuInit(0) else cuda


def run_unary(cuda, fat_binary, name, numbers):
    """Return what a kernel from float to float makes of ELEMENTS numbers."""

    def call(function, *arguments):
        assert getattr(cuda, function)(*arguments) == 0, function

    context, module, kernel = c_void_p(), c_void_p(), c_void_p()
    call("cuDevicePrimaryCtxRetain", byref(context), 0)
    call("cuCtxSetCurrent", context)
    call("cuModuleLoadData", byref(module), fat_binary)
    call("cuModuleGetFunction", byref(kernel), module, name.encode())
    values = (c_float * ELEMENTS)(*numbers)
    size = ctypes.c_size_t(ctypes.sizeof(values))
    source, target = c_uint64(), c_uint64()
    arguments = [c_uint32(ELEMENTS)]
    for address in (source, target):
        call("cuMemAlloc_v2", byref(address), size)
        arguments += [address, address, c_uint32(0), c_uint32(ELEMENTS), c_uint32(1)]
    call("cuMemcpyHtoD_v2", source, values, size)
    addresses = (c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
    call("cuLaunchKernel", kernel, 1, 1, 1, ELEMENTS, 1, 1, 0, None, addresses, None)
    call("cuMemcpyDtoH_v2", values, target, size)
    return list(values)
