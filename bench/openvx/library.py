"""As much of libopenvx.so as the benchmark needs, through ctypes."""

import ctypes
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.serving.rig import KEENER

Array = NDArray[Any]
Handle = ctypes.c_void_p
INCLUDE = Path(__file__).parents[2] / "include"


@cache
def constant(name: str) -> int:
    """The value that the headers give to VX_`name`."""
    source = f'#include <stdio.h>\n#include <VX/vx.h>\nint main() {{ printf("%d", VX_{name}); }}'
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "constant"
        command = ["cc", "-x", "c", "-I", str(INCLUDE), "-o", str(program), "-"]
        subprocess.run(command, input=source, text=True, check=True)
        return int(subprocess.check_output([program]))


@cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(str(KEENER.parents[1] / "lib" / "libopenvx.so"))


def _converted(value: object) -> object:
    if isinstance(value, str):
        return constant(value)
    return Handle(value.ctypes.data) if isinstance(value, np.ndarray) else value


def call(name: str, *values: object) -> None:
    """Calls vx`name`, which returns a status. A text among the values names a constant."""
    if status := _library()[f"vx{name}"](*map(_converted, values)):
        raise RuntimeError(f"vx{name} returned {status}")


def make(name: str, *values: object) -> Handle:
    """Likewise, for a function that returns an object."""
    function = _library()[f"vx{name}"]
    function.restype = Handle
    handle = Handle(function(*map(_converted, values)))
    call("GetStatus", handle)
    return handle


def size(count: int) -> ctypes.c_size_t:
    return ctypes.c_size_t(count)


def aligned(shape: tuple[int, ...], kind: type = np.uint8) -> Array:
    """Zeros that start on a cache line, as both libraries' own images do."""
    length = int(np.prod(shape)) * np.dtype(kind).itemsize
    memory = np.zeros(length + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + length].view(kind).reshape(shape)


class Graph:
    """A graph in a context of its own, whose images are the caller's arrays."""

    def __init__(self) -> None:
        self.context = make("CreateContext")
        self.handle = make("CreateGraph", self.context)

    def run(self) -> None:
        # It is timed, so it spares the look-up and the conversions of `call`.
        if status := _library().vxProcessGraph(self.handle):
            raise RuntimeError(f"vxProcessGraph returned {status}")

    def close(self) -> None:
        call("ReleaseContext", ctypes.byref(self.context))

    def node(self, name: str, *values: object) -> None:
        """Arrays among the values become images. The border is replicated."""
        images = (self.image(each) if isinstance(each, np.ndarray) else each for each in values)
        node = make(f"{name}Node", self.handle, *images)
        border = np.array([constant("BORDER_REPLICATE"), 0, 0, 0, 0], np.int32)
        call("SetNodeAttribute", node, "NODE_BORDER", border, size(border.nbytes))

    def create(self, name: str, *values: object) -> Handle:
        return make(f"Create{name}", self.context, *values)

    def image(self, *planes: Array, code: str = "") -> Handle:
        first = planes[0]
        code = code or ("RGB" if first.ndim == 3 else f"{first.dtype.kind}{8 * first.itemsize}")
        layouts = np.zeros((len(planes), 8), np.int32)
        layouts[:, :4] = [(*plane.shape[1::-1], *plane.strides[1::-1]) for plane in planes]
        pointers = np.array([plane.ctypes.data for plane in planes], np.uintp)
        name = "DF_IMAGE_" + code.replace("i", "S").upper()
        return self.create("ImageFromHandle", name, layouts, pointers, "MEMORY_TYPE_HOST")

    def virtual(self) -> Handle:
        return make("CreateVirtualImage", self.handle, 0, 0, "DF_IMAGE_VIRT")

    def scalar(self, value: np.generic, kind: str = "") -> Handle:
        return self.create("Scalar", f"TYPE_{kind or value.dtype.name.upper()}", np.array(value))

    def filled(self, name: str, values: Array, *description: object) -> Handle:
        table = self.create(name, *description)
        copy = "CopyConvolutionCoefficients" if name == "Convolution" else f"Copy{name}"
        call(copy, table, values, "WRITE_ONLY", "MEMORY_TYPE_HOST")
        return table

    def threshold(self, *limits: int, code: str = "U8") -> Handle:
        kind, part = ("BINARY", "Value") if len(limits) == 1 else ("RANGE", "Range")
        formats = f"DF_IMAGE_{code}", "DF_IMAGE_U8"
        threshold = self.create("ThresholdForImage", f"THRESHOLD_TYPE_{kind}", *formats)
        pixels = [np.array([limit, 0, 0, 0], np.int32) for limit in limits]
        call(f"CopyThreshold{part}", threshold, *pixels, "WRITE_ONLY", "MEMORY_TYPE_HOST")
        return threshold
