"""The ``Model`` contract: a schema, weighted members, and a link to answers."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.schema import Schema
from kernelsearch._data.target import Outputs
from kernelsearch._learners.config import Config
from kernelsearch._learners.contract import Predictor
from kernelsearch._model.chain import Chain
from kernelsearch._model.coupling import Coupled
from kernelsearch._model.links import ClassLink, Link
from kernelsearch._transforms.contract import apply_steps

# Rows are predicted in blocks of about this many cells, which bounds the memory.
_BLOCK_CELLS, _MOST_BLOCK_ROWS = 4_000_000, 50_000


class Member(NamedTuple):
    """``predictor`` takes coded rows. If it scores classes, its scores are calibrated."""

    config: Config
    weight: float
    predictor: Predictor


@dataclass(frozen=True, eq=False)
class Model:
    """All that a model file holds. Its methods take coded rows.

    Attributes
    ----------
    target : str
        The name of the column that it predicts.
    labels : ndarray or None
        The label of each class index, or None in regression.
    metric : str or None
        The metric of the search that chose it.
    positive : int
        The class that a two-class metric or a threshold means.
    threshold : float or None
        The probability of that class from which it is predicted, if one was chosen.
    takes_raw_rows : bool
        Whether its first step is the user's own, which reads their rows as they are.
    """

    schema: Schema
    target: str
    labels: NDArray[Any] | None
    members: tuple[Member, ...]
    link: Link
    _: KW_ONLY
    metric: str | None = None
    positive: int = 1
    threshold: float | None = None
    takes_raw_rows: bool = False

    def __str__(self) -> str:
        if len(self.members) == 1:
            return str(self.members[0].config)
        return f"an ensemble of {len(self.members)} trials"

    def encode(self, X: Any) -> Any:
        """Return the user's rows as the other methods take them."""
        return X if self.takes_raw_rows else self.schema.encode(X)

    def outputs(self, X: Any) -> Outputs:
        weights = [member.weight for member in self.members]
        return Outputs.join(
            [
                self.link.combine(
                    [member.predictor.outputs(rows) for member in self.members], weights
                )
                for rows in self._blocks(X)
            ]
        )

    def answers(self, outputs: Outputs) -> NDArray[Any]:
        """Return predictions as the user knows them: labels, or values."""
        return outputs.predictions if self.labels is None else self.labels[outputs.predictions]

    @property
    def sole_machine(self) -> tuple[Chain, Coupled] | None:
        """The steps and the machine of a model that is one classifier, predicting by its vote."""
        chain = self.members[0].predictor
        if isinstance(chain, Chain) and isinstance(chain.predictor, Coupled):
            return chain, chain.predictor
        return None

    def decision_values(self, X: Any) -> NDArray[np.float64]:
        """Return class scores that favour the prediction: ``SVC``'s, if the model is one."""
        if self.sole_machine:
            chain, coupled = self.sole_machine
            machine = coupled.voting.machine
            blocks = (machine.decisions(apply_steps(chain.steps, rows)) for rows in self._blocks(X))
            return np.concatenate([machine.class_scores(decisions) for decisions in blocks])
        scores = self.outputs(X).scores
        assert isinstance(self.link, ClassLink) and scores is not None
        if self.link.preferences is None:
            return scores.astype(np.float64)
        shifts = np.log(np.maximum(self.link.preferences, 1e-300))
        return scores + (shifts[1] - shifts[0] if scores.ndim == 1 else shifts)

    def _blocks(self, X: Any) -> list[Any]:
        if not isinstance(X, np.ndarray):  # Sparse, or for a transformer of the user's own.
            return [X]
        n_pairs = 0 if self.labels is None else len(self.labels) ** 2 // 2
        size = min(_BLOCK_CELLS // (self.schema.width + n_pairs) + 1, _MOST_BLOCK_ROWS)
        return [X[start : start + size] for start in range(0, max(len(X), 1), size)]


def typed_labels(classes: tuple[str, ...]) -> NDArray[Any]:
    """Return a file's labels as integers if that keeps their spelling, as pandas would."""
    if all(len(text) < 19 and text.removeprefix("-").isdecimal() for text in classes):
        numbers = [int(text) for text in classes]
        if tuple(map(str, numbers)) == classes:
            return np.array(numbers)
    return np.array(classes, dtype=object)


def plain_labels(labels: NDArray[Any] | None) -> list[Any] | None:
    """Return labels as JSON can hold them."""
    if labels is None:
        return None
    items = (label.item() if isinstance(label, np.generic) else label for label in labels.tolist())
    return [label if isinstance(label, str | int | float) else str(label) for label in items]


def label_array(labels: list[Any] | None) -> NDArray[Any] | None:
    if labels is None:
        return None
    return np.array(labels, dtype=object if isinstance(labels[0], str) else None)
