"""The ``Transform`` contract, and the rows that transforms and learners are fitted on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.schema import Schema
from kernelsearch._data.target import Target
from kernelsearch._memo import Memo


@dataclass(frozen=True, eq=False)
class Rows:
    """Features with their target.

    Attributes
    ----------
    X : ndarray or sparse CSR array of shape (n_rows, n_features)
    target : Target
    categorical : tuple of int
        The columns that still hold codes of categories.
    memo : Memo
        What a learner has worked out about these rows, for its next fit on them.
    """

    X: Any
    target: Target
    categorical: tuple[int, ...] = ()
    memo: Memo = field(default_factory=Memo, repr=False)

    def take(self, rows: NDArray[np.intp]) -> "Rows":
        return Rows(self.X[rows], self.target.take(rows), self.categorical)

    def that_count(self) -> "Rows":
        """Return the rows without those that have no weight, which may be all of a class."""
        costs = self.target.costs()
        return self if costs is None or costs.all() else self.take(np.flatnonzero(costs))


def coded_rows(schema: Schema, X: Any, target: Target) -> Rows:
    """Return coded rows as the first stage gets them."""
    columns = enumerate(schema.columns)
    return Rows(X, target, tuple(j for j, column in columns if column.categories is not None))


class Step(Protocol):
    """A fitted function of each row alone. One that is a ``Part`` can be stored and exported."""

    def apply(self, X: Any) -> Any: ...


class Transform(Protocol):
    def fit(self, rows: Rows) -> tuple[Step, ...]:
        """Learn from training rows, labels included. No other rows ever get here."""


@dataclass(frozen=True)
class Stage:
    """Transforms that are searched against each other, under the name ``parameter``.

    A stage without a parameter has one option, which every trial uses.
    """

    parameter: str | None
    options: Mapping[str, Transform]

    def choice(self, config: Mapping[str, Any]) -> str:
        """Return the name of the option that ``config`` asks for, by default the first."""
        first = next(iter(self.options))
        return first if self.parameter is None else config.get(self.parameter, first)


def apply_steps(steps: Iterable[Step], X: Any) -> Any:
    for step in steps:
        X = step.apply(X)
    return X


def on_training_rows(steps: Iterable[Step], X: Any) -> Any:
    """Apply steps to the rows that they were fitted on, for which one may have its own answer."""
    for step in steps:
        own_answer = getattr(step, "training_features", None)
        X = step.apply(X) if own_answer is None else own_answer
    return X
