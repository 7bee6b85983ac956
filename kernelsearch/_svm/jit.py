"""How this package compiles its loops, and lays out arrays for them.

It uses private names of numba, which is why that dependency has an upper pin.
"""

import ctypes
import math
import sys
import zlib
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import compile_extra
from numba.core.registry import cpu_target
from numba.core.targetconfig import ConfigStack
from numba.extending import lower_builtin, type_callable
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
    "nogil": True,
}


def compiled(function: Callable[..., Any]) -> Any:
    """Compile an entry point to run without the GIL, cached on disk wherever that is possible.

    It takes arrays, and turns them into ``views`` before anything else.
    """
    # numba names a cache after the function, and would not see changes in the files that it calls.
    function.__qualname__ += f"_{_SOURCES:08x}"
    try:
        return numba.njit(function, cache=True, **_OPTIONS)
    except RuntimeError:  # Neither the installation nor the user's cache is writable.
        return numba.njit(function, **_OPTIONS)


def is_compiled() -> bool:
    """Return whether the solver is in numba's cache on disk, so that a first fit starts at once."""

    def probe() -> None:
        """Is never run, but has its cache where the solver has."""

    folder = compiled(probe).stats.cache_path
    python = f"py{sys.version_info.major}{sys.version_info.minor}"
    pattern = f"*.train_pairs_{_SOURCES:08x}-*.{python}*.nbc"
    return folder is not None and any(Path(folder).glob(pattern))


def helper(function: Callable[..., Any], *, is_inlined: bool = False) -> Any:
    """Let compiled code call ``function``, with positional arguments.

    ``numba.njit`` would optimise each helper together with all that it calls, and make machine code
    that nothing runs. Here that happens once, for the entry point, in half the time.
    """

    @cache
    def translate(argument_types: tuple[Any, ...]) -> Any:
        flags = ConfigStack().top().copy()  # The options of the entry point.
        flags.no_compile = flags.no_cpython_wrapper = True
        flags.forceinline = is_inlined
        typing, target = cpu_target.typing_context, cpu_target.target_context
        library = _OnlyForLinking(target.codegen(), function.__name__)
        return compile_extra(typing, target, function, argument_types, None, flags, {}, library)

    @wraps(function)
    def result_type(*argument_types: Any) -> Any:
        return translate(tuple(map(types.unliteral, argument_types))).signature

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        translated = translate(signature.args)
        context.add_linking_libs(translated.library.with_callees())
        return context.call_internal(builder, translated.fndesc, signature, arguments)

    type_callable(function)(lambda _: result_type)
    lower_builtin(function, types.VarArg(types.Any))(call)
    return function


def inlined(function: Callable[..., Any]) -> Any:
    """A helper that LLVM always pastes into its callers, so that its lanes stay in registers."""
    return helper(function, is_inlined=True)


class _OnlyForLinking(JITCodeLibrary):
    """Holds LLVM's intermediate code as it is, for an entry point to link and optimise."""

    def add_llvm_module(self, ll_module: Any) -> None:
        ll_module.data_layout = self._final_module.data_layout
        self._final_module.link_in(ll_module)

    def finalize(self) -> None:
        self._finalized = True

    def with_callees(self) -> list[Any]:
        """Callers come first, because the linker takes only what is already called for."""
        return [self, *self._linking_libraries]


@helper
def padded(length: int) -> int:
    return (length + SINGLE_LANES - 1) & -SINGLE_LANES


def aligned_empty(shape: tuple[int, ...], dtype: type) -> NDArray[Any]:
    """Return an array that starts on a cache line, so that no vector load straddles two."""
    buffer = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(buffer.data))
    return np.ndarray(shape, dtype, buffer, offset=-address % _CACHE_LINE)
