"""The kinds of value that a setting takes, as typed on the command line or in a study file."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from kernelsearch._errors import unknown_name

T = TypeVar("T")

_SIZE = re.compile(r"(\d+(?:\.\d+)?) *([kmgt])(i?)b?")
_LEAST_MEMORY = 10**8


def _split(value: Any) -> Any:
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers.
        value = value.tolist()
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return [value] if isinstance(value, int | float) else value


def _ends(value: Any) -> Any:
    ends = value.split(":") if isinstance(value, str) else _split(value)
    if not isinstance(ends, Sequence) or len(ends) not in (1, 2):
        raise ValueError("give one value, or LOW:HIGH")
    return ends[0], ends[-1]


def _ordered(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError(f"the low end, {ends[0]:g}, is above the high end, {ends[1]:g}")
    return ends


def _bytes(value: Any) -> Any:
    if isinstance(value, str) and (match := _SIZE.fullmatch(value.strip().lower())):
        base = 1024 if match[3] else 1000
        value = int(float(match[1]) * base ** ("kmgt".index(match[2]) + 1))
    if not isinstance(value, int) or value < _LEAST_MEMORY:
        raise ValueError("give a size with its unit, such as 2GB, of at least 100MB")
    return value


def one_of(kind: str, names: Collection[str]) -> Callable[[Any], str]:
    def check(value: Any) -> str:
        name = str(value).strip().lower()
        if name not in names:
            raise unknown_name(kind, value, names)
        return name

    return check


def _class_weight(value: Any) -> str | dict[str, float] | None:
    """Return None, "balanced", or weights by label: from a mapping, or from ``no=1,yes=5``."""
    if isinstance(value, str) and "=" in value:
        pairs = (part.rpartition("=") for part in _split(value))
        value = {label.strip(): weight for label, _, weight in pairs}
    if not isinstance(value, Mapping):
        name = one_of("class weight", ("balanced", "none"))(value)
        return None if name == "none" else name
    try:
        weights = {str(label): float(weight) for label, weight in value.items()}
    except (TypeError, ValueError):
        weights = {}
    if not weights or not all(0 <= weight < float("inf") for weight in weights.values()):
        raise ValueError("give balanced, or weights of 0 or more such as no=1,yes=5")
    return weights


ClassWeight = Annotated[str | dict[str, float] | None, BeforeValidator(_class_weight)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=1)]
Degree = Annotated[int, Field(ge=1, le=16)]
Size = Annotated[int, BeforeValidator(_bytes)]
Several = Annotated[
    tuple[T, ...], BeforeValidator(_split), AfterValidator(lambda v: tuple(dict.fromkeys(v)))
]
Range = Annotated[tuple[T, T], BeforeValidator(_ends), AfterValidator(_ordered)]
