"""What a study works on, apart from its settings."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.cells import loose_key
from kernelsearch._data.dataset import Dataset
from kernelsearch._data.loading import load_table
from kernelsearch._data.target import Classes
from kernelsearch._errors import KernelSearchError, collecting_warnings, option, unknown_name
from kernelsearch._evaluation.folds import Fold
from kernelsearch._kernels.family import KernelFamily
from kernelsearch._model.model import typed_labels
from kernelsearch._record.settings import Settings
from kernelsearch._scorers.lookup import SCORERS

_ON_THE_TABLE = {
    *("target", "drop", "categorical", "numeric", "groups", "weights", "time", "fold_column"),
    *("header", "sheet", "header_row", "transpose"),
}


@dataclass(frozen=True, eq=False)
class Inputs:
    """The data, and the Python objects that no settings could hold.

    Attributes
    ----------
    labels : ndarray or None
        The classes as the user knows them, or None in regression.
    warnings : tuple of str
        Those that reading the data gave.
    families : dict
        The kernel families that were passed as objects, by their reference in the settings.
    folds : list of Fold or None
        The user's own.
    scoring : callable or None
        The user's own scorer, which is given rows of ``X``, the table as they passed it.
    preprocess : transformer or None
    """

    dataset: Dataset
    labels: NDArray[Any] | None
    _: KW_ONLY
    warnings: tuple[str, ...] = ()
    families: Mapping[str, KernelFamily] = field(default_factory=dict)
    folds: list[Fold] | None = None
    scoring: Callable[..., float] | None = None
    X: Any = None
    preprocess: Any = None


def read_inputs(settings: Settings) -> Inputs:
    """Read the named set or the file that the settings name."""
    task = settings.task if "task" in settings.model_fields_set else None
    with collecting_warnings() as warnings:
        dataset = load_table(
            settings.dataset,
            task=task,
            is_balanced=minds_rare_classes(settings),
            **settings.model_dump(include=_ON_THE_TABLE),
        )
    return Inputs(dataset, labels_of(dataset), warnings=tuple(warnings))


def labels_of(dataset: Dataset) -> NDArray[Any] | None:
    return typed_labels(dataset.target.classes) if isinstance(dataset.target, Classes) else None


def minds_rare_classes(settings: Settings) -> bool:
    scorer = SCORERS.get(settings.metric)
    return bool(settings.class_weight or settings.threshold or (scorer and scorer.balance))


def with_class_settings(dataset: Dataset, settings: Settings) -> Dataset:
    """Return the data set with the weights of its classes, and its positive class."""
    target = dataset.target
    if not isinstance(target, Classes):
        for name in ("class_weight", "positive"):
            if getattr(settings, name) is not None:
                raise KernelSearchError(
                    f"{option(name)} is for classes, but this is a regression on {target.name!r}."
                )
        return dataset
    # Of two classes of one size, the second is positive, as in scikit-learn.
    positive = int(target.shares[1] <= target.shares[0]) if len(target.classes) == 2 else 1
    if settings.positive is not None:
        if len(target.classes) > 2:
            raise KernelSearchError(
                f"{option('positive')} needs two classes, but {target.name!r} has "
                f"{len(target.classes)}."
            )
        positive = _class_index(settings.positive, target)
    class_weight: Any = settings.class_weight
    if isinstance(class_weight, dict):
        by_index = {_class_index(label, target): weight for label, weight in class_weight.items()}
        class_weight = tuple(by_index.get(index, 1.0) for index in range(len(target.classes)))
        if not np.dot(class_weight, target.shares):
            raise KernelSearchError(f"{option('class_weight')} is zero for every class.")
    return replace(dataset, target=replace(target, class_weight=class_weight, positive=positive))


def _class_index(label: str, target: Classes) -> int:
    if label in target.classes:
        return target.classes.index(label)
    alike = [i for i, name in enumerate(target.classes) if loose_key(name) == loose_key(label)]
    if len(alike) != 1:
        raise unknown_name("class", label, target.classes)
    return alike[0]
