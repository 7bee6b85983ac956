"""The target column as classes."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelsearch._data.cells import GAPS, examples, factorize, label_of, number_of
from kernelsearch._data.columns import warn_of_spellings
from kernelsearch._data.limits import MAX_CLASSES
from kernelsearch._errors import KernelSearchError


def read_labels(target: str, cells: NDArray[Any]) -> tuple[NDArray[np.intp], tuple[str, ...]]:
    """Return each row's class index (-1 without a label), and the classes in order."""
    codes, labels = factorize(cells, label_of)
    numbers = [number_of(label) for label in labels]
    known = [number for number in numbers if number is not None]
    words = sum(n is None and t.lower() not in GAPS for n, t in zip(numbers, labels, strict=True))
    is_numeric = len(known) > 9 * words
    fractions = any(number % 1 for number in known)
    rows_each = (codes >= 0).sum() / max(len(labels), 1)
    remedy = "Pass --target with the column that holds the classes."
    if is_numeric and (
        (fractions and (len(labels) > 10 or rows_each < 2))
        or (len(labels) > 20 and rows_each < 5)
        or len(labels) > MAX_CLASSES
    ):
        raise KernelSearchError(
            f"The target {target!r} looks continuous: it has {len(labels):,} different numbers "
            f"({examples(labels)}), and a classifier needs classes. {remedy}"
        )
    if len(labels) > 20 and rows_each < 2:
        raise KernelSearchError(
            f"The target {target!r} has a different value in most rows ({examples(labels)}). "
            f"{remedy}"
        )
    check_classes(target, labels)
    warn_of_spellings(f"The target {target!r} has labels", labels)
    order = np.argsort(known, kind="stable") if None not in numbers else np.arange(len(labels))
    return np.append(np.argsort(order), -1)[codes], tuple(labels[i] for i in order)


def array_labels(y: Any, rows: int) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Return each row's class index, and the original labels in class order."""
    # Among texts, NumPy would make NaN the text 'nan'.
    has_gaps = pd.isna(np.asarray(y, dtype=object)).any()
    y = np.asarray(y)
    if y.shape not in ((rows,), (rows, 1)):
        raise KernelSearchError(
            f"y should be a 1d array with a label for each of the {rows} rows, got shape {y.shape}."
        )
    y = y.ravel()
    if has_gaps:
        raise KernelSearchError("y contains NaN or None. Leave out the rows that have no label.")
    try:
        labels, codes = np.unique(y, return_inverse=True)
    except TypeError as error:
        raise KernelSearchError("Unknown label type: y mixes text and numbers.") from error
    if any(isinstance(label, float | np.floating) and not label.is_integer() for label in labels):
        raise KernelSearchError(
            "Unknown label type: continuous. y holds fractions or infinity, and a classifier "
            "needs classes."
        )
    if labels.dtype == object and not isinstance(labels[0], str):
        labels = np.array(labels.tolist())  # scikit-learn takes only texts as objects.
    return codes, labels


def check_classes(target: str, classes: list[str]) -> None:
    if len(classes) < 2:
        found = f"only one class, {classes[0]!r}" if classes else "no labels"
        raise KernelSearchError(
            f"The target {target!r} has {found}, and a classifier needs two classes or more. "
            "Choose another target, or add rows."
        )
    if len(classes) > MAX_CLASSES:
        raise KernelSearchError(
            f"The target {target!r} has {len(classes):,} classes; the limit is {MAX_CLASSES}. "
            "Choose another target, or merge classes."
        )
