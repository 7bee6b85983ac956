"""The ``Learner`` contract: its axes, and a fit that gives a predictor."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.target import Outputs, Target
from kernelsearch._learners.config import Axis, Config, Point
from kernelsearch._learners.probes import Probes
from kernelsearch._scorers.contract import Needs
from kernelsearch._svm.problem import Limits
from kernelsearch._transforms.contract import Rows


class Predictor(Protocol):
    """A fitted function of each row alone. One that is a ``Part`` can be stored and exported."""

    def outputs(self, X: Any) -> Outputs: ...


class Fitted:
    """A predictor with the rows that it was fitted on.

    The search asks it these questions. A learner that can answer one more cheaply, or has more to
    tell, returns a subclass.
    """

    converged = True

    def __init__(self, predictor: Predictor, train: Rows) -> None:
        self._predictor, self._train = predictor, train

    @property
    def predictor(self) -> Predictor:
        return self._predictor

    def outputs(self, rows: Rows) -> Outputs:
        return self.predictor.outputs(rows.X)

    def on_training_rows(self, needs: Needs) -> tuple[Target, Outputs]:
        """Return the training rows' truth and outputs, as exactly as a scorer ``needs`` them."""
        return self._train.target, self.outputs(self._train)

    def trace(self, probes: Probes) -> NDArray[np.float64] | None:
        """Return the fitted function along each segment, of shape (segments, points)."""
        return probes.curves(self.outputs(probes.rows))

    def diagnostics(self) -> dict[str, float]:
        return {}


class Width(NamedTuple):
    """How wide a kernel is beside the rows. See docs/methods.md."""

    relative_gamma: float | None = None
    locality: float | None = None


@dataclass(frozen=True)
class Learner(ABC):
    """A kind of model. It needs a name, ``axes`` and ``fit``; the other methods have defaults.

    ``sample`` is always a few hundred transformed rows, whose target says nothing.
    """

    name: str

    # Whether the softmax of its scores is a probability already.
    gives_probabilities = False

    @property
    @abstractmethod
    def axes(self) -> tuple[Axis, ...]:
        """What is searched. Learners that have an axis of the same name share it."""

    @abstractmethod
    def fit(self, train: Rows, config: Config, limits: Limits) -> Fitted:
        """Fit on transformed rows. A ``KernelSearchError`` fails the trial, not the search."""

    @property
    def families(self) -> Mapping[str, Point]:
        """The coordinates that select each family. Families get turns, and are compared."""
        return {self.name: {}}

    def parameters(self, point: Point, sample: Rows) -> dict[str, Any]:
        """Return the absolute parameters at ``point``."""
        return {axis.name: point[axis.name] for axis in self.axes}

    def width(self, config: Config, sample: Rows) -> Width:
        return Width()

    def toward_small_gamma(self, best: Point, small: Point | None, sample: Rows) -> Iterator[Point]:
        """Yield points with a small gamma, the most promising first.

        ``best`` is a family's best point so far, and ``small`` its best with a small gamma.
        """
        return iter(())

    def check(self, point: Point, sample: Rows) -> None:  # noqa: B027
        """Raise or warn, before the search, if there is something amiss at ``point``."""

    def least_bytes(self, n_rows: int, sample: Rows) -> int:
        """Return the memory without which a fit on ``n_rows`` cannot be done."""
        return 0
