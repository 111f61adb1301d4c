"""How the hot loops are compiled, and the array types that they take."""

import hashlib
import mmap
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba.extending import intrinsic
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Ids = NDArray[np.uint32]
Hashes = NDArray[np.uint64]
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _helpers_stamp() -> str:
    """Changes with any file of helpers, and with bounds checking: numba's cache notices neither."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    shared = b"".join(source for source in sources if b"@helper" in source)
    return hashlib.sha256(shared + repr(numba.config.BOUNDSCHECK).encode()).hexdigest()[:8]


def kernel(function: Function) -> Function:
    """Compile an entry point: it releases the GIL, and is cached wherever numba finds a writable folder."""
    function.__qualname__ += f"_{_helpers_stamp()}"  # which names its cache file
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # numba's answer when no folder is writable
        return cast(Function, numba.njit(**options)(function))


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. It counts no references, so it cannot create arrays."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True, "_nrt": False}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """prefetch(array, index) starts loading an element into the cache. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        address = builder.bitcast(builder.gep(data, [arguments[1]]), pointer)
        for_reading, keep_close, as_data = number(0), number(3), number(1)
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(function, [address, for_reading, keep_close, as_data])

    return numba.void(array, numba.int64), generate


prefetch: Callable[[NDArray[Any], int], None] = intrinsic(_prefetch)


@helper
def signed(value: Any) -> int:
    """As int64. numba widens unsigned arithmetic to uint64, and mixes that with int64 as floats."""
    return np.int64(value)  # type: ignore[return-value]


def grown(array: NDArray[Any], length: int) -> NDArray[Any]:
    """The array itself if it has that many rows, else a zero-padded copy with room to spare."""
    if length <= len(array):
        return array
    larger = np.zeros((length + length // 4, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def off_heap(array: NDArray[Any]) -> NDArray[Any]:
    """A copy whose memory goes back to the system when it is dropped; the heap would keep it."""
    copy = np.frombuffer(mmap.mmap(-1, array.nbytes), array.dtype)
    copy[:] = array
    return copy
