"""Which columns matter: the score that is lost when one is shuffled among validation rows."""

from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.dataset import take_rows
from kernelsearch._data.table import is_frame, is_sparse
from kernelsearch._data.target import Outputs
from kernelsearch._evaluation.task import Task
from kernelsearch._transforms.relevance import some_of

Predict = Callable[[Any], Outputs]

# These bound the cost: so many columns are shuffled, among about so many rows.
MOST_COLUMNS, _MOST_ROWS, _FEWEST_ROWS, _MOST_VALUES = 100, 2000, 200, 10**7
_SCREENING_ROWS = 5000


class Shuffling:
    """Says which rows and columns to shuffle, and scores the outcome.

    Attributes
    ----------
    columns : ndarray
        All of them, or in a wide table those most correlated with the target in training.
    rows : dict
        Some validation rows of each of the first folds.
    """

    def __init__(self, task: Task) -> None:
        self._task = task
        self.columns = _worth_measuring(task)
        affordable = _MOST_VALUES // (len(self.columns) * task.dataset.schema.width)
        wanted = int(np.clip(affordable, _FEWEST_ROWS, _MOST_ROWS))
        self.rows: dict[int, NDArray[np.intp]] = {}
        for fold, (_, validation) in enumerate(task.folds):
            if wanted > 0:
                self.rows[fold] = some_of(validation, max(wanted, _FEWEST_ROWS))
                wanted -= len(self.rows[fold])

    def outputs(self, predict: Predict, fold: int, column: int | None) -> Outputs:
        """Return the outputs of a fold's model, with ``column`` shuffled unless it is None."""
        dataset, rows = self._task.dataset, self.rows[fold]
        X = take_rows(dataset.X, rows)
        if column is None:
            return predict(X)
        # Drawing from all validation rows works for folds of one row too.
        rng = np.random.default_rng([self._task.seed, fold, column])
        donors = rng.choice(self._task.rows, len(rows), replace=False)
        return predict(_with_column(X, take_rows(dataset.X, donors), column))

    def losses(self, intact: list[Outputs], shuffled: list[list[Outputs]]) -> dict[str, float]:
        """Return each column's loss, largest first, from its outputs on each fold of ``rows``."""
        task = self._task
        truth = task.dataset.target.take(np.concatenate(list(self.rows.values())))
        before = task.scorer.score(truth, Outputs.join(intact))
        losses = {
            task.dataset.schema.names[column]: before
            - task.scorer.score(truth, Outputs.join(parts))
            for column, parts in zip(self.columns, shuffled, strict=True)
        }
        measured = [(name, loss) for name, loss in losses.items() if np.isfinite(loss)]
        return dict(sorted(measured, key=lambda item: -item[1]))


def _worth_measuring(task: Task) -> NDArray[np.intp]:
    dataset = task.dataset
    n_columns = len(dataset.schema.columns)
    if n_columns <= MOST_COLUMNS:
        return np.arange(n_columns)
    most_rows = _SCREENING_ROWS if is_sparse(dataset.X) else 1 + 2 * _MOST_VALUES // n_columns
    rows = some_of(task.folds[0].train, min(most_rows, _SCREENING_ROWS))
    X, responses = _as_numbers(take_rows(dataset.X, rows)), dataset.target.take(rows).responses()
    responses = (responses - responses.mean(axis=0)) / (responses.std(axis=0) + 1e-300)
    variances = (X * X).mean(axis=0) - X.mean(axis=0) ** 2
    association = np.square(X.T @ responses).sum(axis=1) / np.where(
        variances > 0, variances, np.inf
    )
    return np.sort(np.argsort(-association, kind="stable")[:MOST_COLUMNS])


def _as_numbers(X: Any) -> Any:
    """Return centred numbers, with zeros for gaps and words. Sparse rows stay as they are."""
    import pandas as pd
    from scipy.sparse import csr_array

    if is_sparse(X):
        return csr_array(X)
    frame = pd.DataFrame(np.asarray(X))
    if not isinstance(X, np.ndarray) or X.dtype.kind not in "fiub":
        frame = frame.apply(pd.to_numeric, errors="coerce")
    frame = frame.astype(float)
    return np.nan_to_num((frame - frame.mean()).to_numpy())


def _with_column(X: Any, donors: Any, column: int) -> Any:
    """Return ``X`` with one column from ``donors``. With ``preprocess``, X is the user's own."""
    if is_sparse(X):
        is_swapped = np.arange(X.shape[1]) == column
        return (X.multiply(~is_swapped) + donors.multiply(is_swapped)).tocsr()
    if is_frame(X):
        import narwhals as nw

        if hasattr(donors, "iloc"):  # pandas would match the rows by their index.
            donors = donors.set_axis(X.index)
        frame = nw.from_native(X)
        return frame.with_columns(nw.from_native(donors)[:, column]).to_native()
    if np.ndim(X) == 1:  # Such as texts: each row is one value.
        return donors
    changed = copy(X) if isinstance(X, np.ndarray) else np.array(X, object)
    changed[:, column] = np.asarray(donors, changed.dtype)[:, column]
    return changed
