"""What stays the same for every trial of a search: the rows, the folds and the scorer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, isnan
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.dataset import Dataset
from kernelsearch._data.target import Classes, Outputs, Target
from kernelsearch._errors import KernelSearchError
from kernelsearch._evaluation.folds import Fold, check_folds, runs_forward
from kernelsearch._scorers.contract import Scorer

# Rows in order are resampled in about this many blocks. More would be too short to be independent.
_BLOCKS = 15
# Folds count by their size once one is this many times as large as another.
_UNEVEN = 2
# What the training rows of a smaller fold lack gives its validation rows away.
_TINY_FOLD = 3


@dataclass(frozen=True, eq=False)
class Task:
    """Out-of-fold outputs are those of every fold's validation rows in turn."""

    dataset: Dataset
    folds: list[Fold]
    scorer: Scorer
    seed: int = 0

    def check(self) -> None:
        """Refuse folds on which no score could be had."""
        check_folds(self.dataset, self.folds)
        is_constant = np.ptp(self.truth.values) == 0
        if not self.truth.total_weight or isnan(self.overall_score(self.trivial_outputs)):
            raise KernelSearchError(
                f"The validation rows have no {self.scorer.name}: "
                f"{'their target never varies' if is_constant else 'too few of them count'}. "
                "Use other folds, or another metric."
            )

    def training_rows(self, fold: int | None) -> NDArray[np.intp]:
        """Return those of a fold, or for None all rows."""
        return np.arange(len(self.dataset)) if fold is None else self.folds[fold].train

    @cached_property
    def rows(self) -> NDArray[np.intp]:
        """The row of each out-of-fold output."""
        return np.concatenate([fold.validation for fold in self.folds])

    @cached_property
    def truth(self) -> Target:
        """The target of each out-of-fold output."""
        return self.dataset.target.take(self.rows)

    @cached_property
    def fold_truths(self) -> list[Target]:
        return [self.dataset.target.take(fold.validation) for fold in self.folds]

    @cached_property
    def fold_of(self) -> NDArray[np.intp]:
        """The fold of each out-of-fold output."""
        return np.arange(len(self.folds)).repeat([len(fold.validation) for fold in self.folds])

    @cached_property
    def fold_spans(self) -> list[slice]:
        """Where each fold lies among the out-of-fold outputs."""
        ends = np.cumsum([len(fold.validation) for fold in self.folds]).tolist()
        return [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]

    @cached_property
    def has_blocks(self) -> bool:
        """Whether neighbouring rows may depend on each other, and are resampled together."""
        dataset = self.dataset
        is_ordered = dataset.given_folds is not None or runs_forward(dataset, self.folds)
        return dataset.groups is None and is_ordered

    @cached_property
    def units(self) -> NDArray[np.intp]:
        """The independent unit of each out-of-fold output: its group, its block or its row."""
        groups = self.dataset.groups
        units = self.rows if groups is None else groups[self.rows]
        if self.has_blocks:
            order = self.rows if self.dataset.times is None else self.dataset.times[self.rows]
            per_fold = ceil(_BLOCKS / len(self.folds))
            blocks = [_in_blocks(order[span], per_fold) for span in self.fold_spans]
            units = self.fold_of * per_fold + np.concatenate(blocks)
        return np.unique(units, return_inverse=True)[1]

    @cached_property
    def has_tiny_folds(self) -> bool:
        return bool(np.median([len(fold.validation) for fold in self.folds]) < _TINY_FOLD)

    @cached_property
    def training_target(self) -> Target:
        """The target as fits see it."""
        target = self.dataset.target
        if isinstance(target, Classes) and target.class_weight and self.has_tiny_folds:
            # Weights that balance a fold's own rows would tell the class of the row left out.
            return replace(target, class_weight=tuple(target.class_costs()))
        return target

    @cached_property
    def is_pooled(self) -> bool:
        """Whether folds are scored together, because each alone has no score to speak of."""
        counted = [_counted(truth) for truth in self.fold_truths]
        return not all(map(len, counted)) or self.scorer.needs_pooling(counted)

    @cached_property
    def has_distorted_folds(self) -> bool:
        """Whether a fold lacks a class that the metric should weigh like any other."""
        if self.is_pooled or not self.scorer.balance:
            return False
        fewest = min(len(np.unique(truth.values)) for truth in self.fold_truths)
        return fewest < len(np.unique(self.truth.values))

    @cached_property
    def has_uneven_folds(self) -> bool:
        sizes = [len(fold.validation) for fold in self.folds]
        return max(sizes) > _UNEVEN * min(sizes)

    def fold_scores(self, outputs: Outputs) -> tuple[float, ...]:
        return tuple(
            self.scorer.score(truth, outputs.take(span))
            for truth, span in zip(self.fold_truths, self.fold_spans, strict=True)
        )

    def cv_score(self, fold_scores: Sequence[float], outputs: Outputs) -> float:
        """Return the mean of the folds, as scikit-learn does, wherever that mean makes sense."""
        if self.is_pooled or self.has_uneven_folds:
            return self.overall_score(outputs)
        return fmean(fold_scores)

    def overall_score(self, outputs: Outputs) -> float:
        """Return a score in which every row counts alike, whatever the size of its fold."""
        if self.is_pooled or self.has_distorted_folds:
            return self.scorer.score(self.truth, outputs)
        return fmean(self.fold_scores(outputs), [truth.total_weight for truth in self.fold_truths])

    @property
    def has_biased_folds(self) -> bool:
        """Pooling groups or blocks would be worse: R² would get credit for their differences."""
        are_alike = self.dataset.groups is None and not self.has_blocks
        return self.scorer.is_biased_on_few_rows and are_alike and not self.is_pooled

    def unbiased_score(self, outputs: Outputs) -> float:
        """Return the score that estimates and baselines start from."""
        if self.has_biased_folds:
            return self.scorer.score(self.truth, outputs)
        return self.overall_score(outputs)

    @cached_property
    def trivial_outputs(self) -> Outputs:
        """The out-of-fold outputs of always answering with the majority class, or the mean."""
        target = self.dataset.target
        if self.has_tiny_folds:
            return target.trivial_outputs(len(self.rows))
        return Outputs.join(
            [target.take(train).trivial_outputs(len(held_out)) for train, held_out in self.folds]
        )

    @cached_property
    def trivial_scores(self) -> tuple[float, ...]:
        return self.fold_scores(self.trivial_outputs)

    @cached_property
    def trivial_score(self) -> float:
        return self.cv_score(self.trivial_scores, self.trivial_outputs)


def _in_blocks(order: NDArray[np.intp], n_blocks: int) -> NDArray[np.intp]:
    """Return each row's block, where the blocks follow ``order`` and are about equally long."""
    return np.searchsorted(np.sort(order), order) * n_blocks // len(order)


def _counted(truth: Target) -> Target:
    return truth if truth.weights is None else truth.take(np.flatnonzero(truth.weights))
