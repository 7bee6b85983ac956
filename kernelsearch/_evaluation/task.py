"""What stays the same for every trial of a search."""

from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.dataset import Dataset
from kernelsearch._data.preprocessing import Preprocessor
from kernelsearch._errors import KernelSearchError
from kernelsearch._evaluation.folds import Fold, check_folds, validation_rows
from kernelsearch._evaluation.metrics import Metric
from kernelsearch._kernels.distances import sample_rows, typical


@dataclass(frozen=True, eq=False)
class Task:
    """The data, the folds, and how a configuration is trained and scored on them."""

    dataset: Dataset
    folds: list[Fold]
    metric: Metric
    class_weight: str | None = None
    solver: str = "fast"
    seed: int = 0
    _samples: dict[str, NDArray[np.float64]] = field(default_factory=dict, init=False)
    _typical: dict[tuple[str, str], float] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        n_classes = len(self.dataset.target.classes)
        if self.metric.needs_decisions and n_classes > 2:
            raise KernelSearchError(
                f"{self.metric.name} needs two classes, but {self.dataset.target.name!r} has "
                f"{n_classes}. Use balanced_accuracy, f1_macro or mcc."
            )
        check_folds(self.dataset, self.folds, metric=self.metric)

    @cached_property
    def rows(self) -> NDArray[np.intp]:
        """The row of each out-of-fold output."""
        return validation_rows(self.folds)

    @cached_property
    def fold_of(self) -> NDArray[np.intp]:
        """The fold of each out-of-fold output."""
        return np.arange(len(self.folds)).repeat([len(fold.validation) for fold in self.folds])

    @cached_property
    def units(self) -> NDArray[np.intp]:
        """The independent unit of each out-of-fold output: its group if any, else its row."""
        groups = self.dataset.groups
        return np.unique(self.rows if groups is None else groups[self.rows], return_inverse=True)[1]

    @cached_property
    def has_distorted_folds(self) -> bool:
        """Whether a fold lacks a class that the metric should weigh like any other."""
        y = self.dataset.target.values
        fewest = min(len(np.unique(y[fold.validation])) for fold in self.folds)
        return self.metric.weighs_classes_equally and fewest < len(np.unique(y[self.rows]))

    def overall_score(self, outputs: NDArray[Any]) -> float:
        """Return the mean score of the folds, or the pooled one if that mean is distorted."""
        y = self.dataset.target.values[self.rows]
        if self.has_distorted_folds:
            return self.metric.score(y, outputs)
        masks = (self.fold_of == fold for fold in range(len(self.folds)))
        return fmean(self.metric.score(y[mask], outputs[mask]) for mask in masks)

    @cached_property
    def majority_outputs(self) -> list[NDArray[Any]]:
        """For each fold, the outputs of always answering with the commonest training class."""
        y = self.dataset.target.values
        return [
            self.metric.constant_outputs(int(np.bincount(y[train]).argmax()), len(validation))
            for train, validation in self.folds
        ]

    @cached_property
    def majority_scores(self) -> list[float]:
        return [
            self.metric.score(self.dataset.target.values[fold.validation], outputs)
            for fold, outputs in zip(self.folds, self.majority_outputs, strict=True)
        ]

    def sample(self, scaling: str) -> NDArray[np.float64]:
        """Return some scaled rows. They set the search's ranges; no model is fitted on them."""
        if scaling not in self._samples:
            preprocessor = Preprocessor.fit(self.dataset.X, self.dataset.schema, scaling)
            self._samples[scaling] = preprocessor.transform(sample_rows(self.dataset.X))
        return self._samples[scaling]

    def typical(self, base: str, scaling: str) -> float:
        if (base, scaling) not in self._typical:
            self._typical[base, scaling] = typical(base, self.sample(scaling))
        return self._typical[base, scaling]
