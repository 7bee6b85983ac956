"""From what a user typed to kernel families."""

import pkgutil
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from kernelsearch._errors import KernelSearchError, unknown_name
from kernelsearch._kernels.builtin import ALIASES, FAMILIES, SPECIAL_FAMILIES, identity_family
from kernelsearch._kernels.family import KernelFamily

KernelLike: TypeAlias = str | KernelFamily | Callable[[Any, Any], Any]

_BY_NAME = {family.name: family for family in FAMILIES + SPECIAL_FAMILIES}


def find_family(kernel: KernelLike) -> KernelFamily:
    """Return a family given as itself, by name, as ``module:attribute`` or as ``k(X, Z)``."""
    if isinstance(kernel, KernelFamily):
        return kernel
    if callable(kernel):
        return identity_family(getattr(kernel, "__name__", type(kernel).__name__), kernel)
    if isinstance(kernel, str) and ":" in kernel:
        return _import_family(kernel)
    name = str(kernel).strip().lower().replace("-", "_")
    name = ALIASES.get(name, name)
    if name not in _BY_NAME:
        raise unknown_name("kernel", kernel, _BY_NAME)
    return _BY_NAME[name]


def find_families(kernels: Iterable[KernelLike] | None) -> tuple[KernelFamily, ...]:
    """Return the distinct families of ``kernels``, or the built-in ones for None."""
    if kernels is None:
        return FAMILIES
    families: dict[str, KernelFamily] = {}
    for family in map(find_family, kernels):
        if families.setdefault(family.name, family) != family:
            raise KernelSearchError(f"Two kernel families are called {family.name!r}. Rename one.")
    if not families:
        raise KernelSearchError("The list of kernels is empty. Name at least one.")
    return tuple(families.values())


def _import_family(path: str) -> KernelFamily:
    try:
        family = pkgutil.resolve_name(path)
    except Exception as error:  # Importing a user's module may raise anything.
        is_missing = isinstance(error, ModuleNotFoundError)
        remedy = ". Work in its folder, or add that to PYTHONPATH." if is_missing else ""
        raise KernelSearchError(f"Cannot load the kernel {path!r}: {error}{remedy}") from error
    if not isinstance(family, KernelFamily):
        raise KernelSearchError(f"{path!r} is a {type(family).__name__}, not a KernelFamily.")
    return family
