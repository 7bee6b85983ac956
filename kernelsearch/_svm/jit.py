"""How this package compiles its loops, and lays out arrays for them."""

import ctypes
import math
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from kernelsearch._svm.lanes import SINGLE_LANES

_CACHE_LINE = 64
_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """Compile ``function`` to run without the GIL, cached on disk wherever that is possible."""
    # Of fastmath only fused multiply-add is taken: the rest would assume that nothing overflows.
    # The loops allocate nothing, and counting references would outweigh a solver step.
    options |= {
        "_nrt": False,
        "nogil": True,
        "error_model": "numpy",
        "fastmath": {"contract", "nsz"},
    }
    # numba names a cache after the function, and would not see changes in the files that it calls.
    function.__qualname__ += f"_{_SOURCES:08x}"
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # Neither the installation nor the user's cache is writable.
        return numba.njit(function, **options)


def is_compiled() -> bool:
    """Return whether the solver is in numba's cache on disk, so that a first fit starts at once."""

    def probe() -> None:
        """Is never run, but has its cache where the solver has."""

    folder = compiled(probe).stats.cache_path
    python = f"py{sys.version_info.major}{sys.version_info.minor}"
    pattern = f"*.train_pairs_{_SOURCES:08x}-*.{python}*.nbc"
    return folder is not None and any(Path(folder).glob(pattern))


def helper(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function that only compiled code calls."""
    return compiled(function, no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a helper into its callers, to save passing whole tuples of arrays at each step."""
    return helper(function, forceinline=True)


def expanded(function: Callable[..., Any]) -> Any:
    """Paste a function into its callers before they are compiled.

    Only such a function may return part of an array. It also saves compile time, as a helper
    compiles everything below it once more.
    """
    return numba.njit(function, inline="always")


@register_jitable
def padded(length: int) -> int:
    return (length + SINGLE_LANES - 1) // SINGLE_LANES * SINGLE_LANES


def aligned_empty(shape: tuple[int, ...], dtype: type) -> NDArray[Any]:
    """Return an array that starts on a cache line, so that no vector load straddles two."""
    buffer = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    start = -ctypes.addressof(ctypes.c_char.from_buffer(buffer.data)) % _CACHE_LINE
    return np.ndarray(shape, dtype, buffer, start)
