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
_OPTIONS: dict[str, Any] = {
    # The loops allocate nothing, so they need not count references. This option has no public name.
    "_nrt": False,
    "error_model": "numpy",
    # Of fastmath only fused multiply-add is taken: the rest would assume that nothing overflows.
    "fastmath": {"contract", "nsz"},
    "no_cfunc_wrapper": True,
    "no_rewrites": True,
}


def compiled(function: Callable[..., Any]) -> Any:
    """Compile an entry point to run without the GIL, cached on disk wherever that is possible.

    It takes arrays, and turns them into ``views`` before anything else.
    """
    options: dict[str, Any] = _OPTIONS | {"nogil": True}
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


def helper(function: Callable[..., Any]) -> Any:
    """Compile a function that only compiled code calls."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    return numba.njit(function, **options)


def inlined(function: Callable[..., Any]) -> Any:
    """Paste a function into its callers before they are compiled.

    A helper compiles everything below it once more, while a long pasted function is slow to type.
    So this suits short functions, and links in a chain of calls.
    """
    return numba.njit(function, inline="always")


@register_jitable(no_cfunc_wrapper=True)
def padded(length: int) -> int:
    return (length + SINGLE_LANES - 1) & -SINGLE_LANES


def aligned_empty(shape: tuple[int, ...], dtype: type) -> NDArray[Any]:
    """Return an array that starts on a cache line, so that no vector load straddles two."""
    buffer = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(buffer.data))
    return np.ndarray(shape, dtype, buffer, offset=-address % _CACHE_LINE)
