#!/usr/bin/env python3
"""Runs each kernel of corpus.cl on OpenCL's first device, and prints its name and then a digest of each buffer."""

import argparse
import ctypes
import hashlib
import math
import random
import re
from array import array
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

# The last thread of each group is only partly full.
GROUP, GROUPS, INPUTS, OUTPUTS, N = 52, 4, 8, 8, 9
ITEMS = GROUP * GROUPS
CL_DEVICE_TYPE_ALL, CL_MEM_READ_WRITE = 0xFFFFFFFF, 1
REALS = [0.0, -0.0, 1.0, -1.0, 0.5, 1.5, 2.5, -2.5, math.inf, -math.inf, math.nan, 2.0**31, -2.0**31, 2.0**63, 3e38,
         1e-40, 1e-310, 1e300, 2.0**52 + 1, 4 - 2.0**-51, 4 - 2.0**-22]


def make_inputs() -> list["array[Any]"]:
    """Ints, longs, floats, doubles, bytes and shorts."""
    generator = random.Random(1)

    def pick(code: str) -> float:
        bits, is_awkward = 8 * array(code).itemsize, generator.random() < 0.3
        if code in "fd":
            usual = math.ldexp(generator.uniform(-1, 1), generator.randint(-20, 40))
            return generator.choice(REALS) if is_awkward else usual
        least = -1 << bits - 1
        return generator.choice([0, 0, 1, -1, least, ~least]) if is_awkward else generator.randint(least, ~least)

    return [array(code, [pick(code) for _ in range(INPUTS * ITEMS)] + [0] * (OUTPUTS * ITEMS)) for code in "iqfdbh"]


def digest(values: "array[Any]") -> str:
    """All NaNs count as one."""
    return hashlib.sha1(repr(values.tolist()).encode()).hexdigest()[:8]


class OpenCl:
    """A context and a queue, and the corpus built for them."""

    def __init__(self, source: str, options: str) -> None:
        self._library = ctypes.CDLL("libOpenCL.so.1")
        platform, device, count = c_void_p(), c_void_p(), c_int()
        self._call("clGetPlatformIDs", 1, byref(platform), byref(count))
        self._call("clGetDeviceIDs", platform, c_uint64(CL_DEVICE_TYPE_ALL), 1, byref(device), byref(count))
        self._context = self._make("clCreateContext", None, 1, byref(device), None, None)
        self._queue = self._make("clCreateCommandQueueWithProperties", self._context, device, None)
        self._program = self._make("clCreateProgramWithSource", self._context, 1, byref(c_char_p(source.encode())),
                                   byref(c_size_t(len(source))))
        self._call("clBuildProgram", self._program, 1, byref(device), options.encode(), None, None)
        self._library.clSVMAlloc.restype = c_void_p

    def _call(self, name: str, *arguments: object) -> None:
        if error := self._library[name](*arguments):
            raise SystemExit(f"{name} failed with {error}")

    def _make(self, name: str, *arguments: object) -> c_void_p:
        function, error = self._library[name], c_int()
        function.restype = c_void_p
        made = c_void_p(function(*arguments, byref(error)))
        if error.value:
            raise SystemExit(f"{name} failed with {error.value}")
        return made

    def _copy(self, to: int, source: int, size: int) -> None:
        self._call("clEnqueueSVMMemcpy", self._queue, 1, c_void_p(to), c_void_p(source), c_size_t(size), 0, None, None)

    def run(self, name: str, buffers: list["array[Any]"]) -> None:
        """Leaves the results in the buffers."""
        kernel = self._make("clCreateKernel", self._program, name.encode())
        copies = []
        for index, buffer in enumerate(buffers):
            size = len(buffer) * buffer.itemsize
            block = self._library.clSVMAlloc(self._context, c_uint64(CL_MEM_READ_WRITE), c_size_t(size), 0)
            copies.append((buffer.buffer_info()[0], block, size))
            self._copy(block, buffer.buffer_info()[0], size)
            self._call("clSetKernelArgSVMPointer", kernel, index, c_void_p(block))
        self._call("clSetKernelArg", kernel, len(buffers), c_size_t(4), byref(c_int(N)))
        self._call("clEnqueueNDRangeKernel", self._queue, kernel, 1, None, byref(c_size_t(ITEMS)),
                   byref(c_size_t(GROUP)), 0, None, None)
        for host, block, size in copies:
            self._copy(host, block, size)
            self._library.clSVMFree(self._context, c_void_p(block))


def main() -> None:
    """Runs the corpus."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lanes", type=int, default=0, help="the SIMD size, for ocloc")
    parser.add_argument("--options", default="", help="more options for the compiler")
    options = parser.parse_args()
    source = Path(__file__).with_name("corpus.cl").read_text()
    opencl = OpenCl(source, f"-cl-std=CL2.0 -cl-fp32-correctly-rounded-divide-sqrt -DLANES={options.lanes} "
                            f"-DGROUP={GROUP} -DITEMS={ITEMS} -DINPUTS={INPUTS} -DOUTPUTS={OUTPUTS} -w "
                            + options.options)
    names = re.findall(r"^KERNEL\((\w+)\)", source, re.MULTILINE)
    names += [real + name for real in ("float", "double") for name in re.findall(r"KERNEL\(type##(\w+)\)", source)]
    inputs = make_inputs()
    for name in names:
        buffers = [values[:] for values in inputs]
        opencl.run(name, buffers)
        if list(map(digest, buffers)) == list(map(digest, inputs)):
            raise SystemExit(f"{name} changed nothing")
        print(name, *map(digest, buffers), flush=True)


if __name__ == "__main__":
    main()
