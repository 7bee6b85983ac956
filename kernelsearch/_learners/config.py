"""A configuration, and the axes along which configurations are searched."""

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from math import inf, log
from typing import Any

from kernelsearch._errors import KernelSearchError, unknown_name

# A place in the search space, in the sampler's terms: a value for each axis, by its name.
Point = dict[str, Any]

# Gamma counts as small up to this, once multiplied by the typical distance between rows.
SMALL_RELATIVE_GAMMA = 0.1


class Config(Mapping[str, Any]):
    """The absolute parameters of one model. Those that its family lacks are None."""

    def __init__(self, **values: Any) -> None:
        self._values = values

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __hash__(self) -> int:
        return hash(frozenset(self._values.items()))

    def __repr__(self) -> str:
        return f"Config({self._values})"

    def __str__(self) -> str:
        return " ".join(
            value if isinstance(value, str) else f"{name}={value:.4g}"
            for name, value in self.items()
            if value is not None
        )

    @property
    def family(self) -> str:
        """The name under which it is compared with others: its kernel, or else its learner."""
        return self.get("kernel") or self["learner"]


@dataclass(frozen=True)
class Options:
    """An axis of names."""

    name: str
    options: tuple[str, ...]

    @property
    def parameter(self) -> str:
        return self.name

    def fixed_at(self, given: Any) -> str:
        """Return the value of a listed config, which has the first option if it gives None."""
        if given is not None and given not in self.options:
            raise unknown_name(self.name, given, self.options)
        return given or self.options[0]


@dataclass(frozen=True)
class Span:
    """An axis of numbers: logarithmic, or else whole numbers.

    Attributes
    ----------
    name : str
        The parameter's name, or ``relative_`` and that name if the data sets its scale.
    openings : tuple of float
        The values that each family is tried with first, in turn.
    reach : tuple of float or None
        How far the range may grow. None means that it is fixed.
    """

    name: str
    low: float
    high: float
    _: KW_ONLY
    openings: tuple[float, ...]
    reach: tuple[float, float] | None = None
    is_whole: bool = False

    @property
    def parameter(self) -> str:
        return self.name.removeprefix("relative_")

    def fixed_at(self, given: Any) -> float:
        """Return the value of a listed config, which has the first opening if it gives None."""
        if given is None and self.name != self.parameter:  # Such openings are not absolute.
            raise KernelSearchError(f"The config needs a {self.parameter}.")
        value = self.openings[0] if given is None else given
        is_number = isinstance(value, int | float) and 0 <= value < inf
        if not is_number or (self.is_whole and value % 1):
            kind = "a whole number" if self.is_whole else "a number"
            raise KernelSearchError(
                f"Invalid {self.parameter} {value!r}: it should be {kind} of 0 or more."
            )
        return int(value) if self.is_whole else float(value)

    def share_of(self, value: float) -> float:
        """Return where ``value`` lies, from 0 at the low end to 1 at the high one."""
        return log(value / self.low) / log(self.high / self.low)

    def within_reach(self, value: float) -> float:
        low, high = self.reach or (self.low, self.high)
        return min(max(value, low), high)


Axis = Options | Span


def is_small_gamma(relative_gamma: float | None) -> bool:
    return relative_gamma is not None and relative_gamma <= SMALL_RELATIVE_GAMMA
