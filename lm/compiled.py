"""How the hot loops are compiled, and the array types that they take."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Ids = NDArray[np.uint32]
Hashes = NDArray[np.uint64]
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile an entry point: it releases the GIL, and is cached wherever numba finds a writable folder."""
    try:
        return cast(Function, numba.njit(nogil=True, cache=True, error_model="numpy")(function))
    except RuntimeError:  # numba's answer when no folder is writable
        return cast(Function, numba.njit(nogil=True, error_model="numpy")(function))


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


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
