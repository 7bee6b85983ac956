"""The target column, as classes or as numbers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelsearch._data.cells import (
    GAPS,
    Cells,
    examples,
    factorize,
    label_of,
    loose_key,
    number_of,
)
from kernelsearch._data.columns import reason_against_numbers, warn_of_spellings
from kernelsearch._data.limits import MAX_CLASSES, MAX_VALUE
from kernelsearch._data.numerals import settle_notation, to_numbers
from kernelsearch._data.target import Classes, Numbers, Target
from kernelsearch._errors import KernelSearchError, notify, option, phrase, unknown_name, warn

TASKS = (Classes.task, Numbers.task)
_FEWEST_GRADES = 4


def read_target(
    name: str, cells: Cells, task: str | None, decimal: str
) -> tuple[NDArray[np.intp], Target]:
    """Return the rows that have a target, and the target on those rows."""
    if task not in (None, *TASKS):
        raise unknown_name("task", task, TASKS)
    values, words = to_numbers(cells, *settle_notation(cells, decimal))
    if task != Numbers.task and not _is_continuous(cells, values, words):
        return _read_classes(name, cells)
    rows = np.flatnonzero(~np.isnan(values))
    if task == Classes.task:
        raise KernelSearchError(
            f"The target {name!r} looks continuous: it has {len(np.unique(values[rows])):,} "
            f"different numbers, and a classifier needs classes. {_try_regression()}, or choose "
            "the column that holds the classes."
        )
    _refuse_words(name, words)
    if _is_id(name, values[rows]):
        raise KernelSearchError(
            f"The target {name!r} looks like an ID, which no feature can predict. Choose "
            "another target."
        )
    return rows, _numbers(name, values[rows])


def hint_at_regression(target: Target) -> None:
    """Mention regression if the classes could be grades."""
    if not isinstance(target, Classes) or len(target.classes) < _FEWEST_GRADES:
        return
    if all(number_of(label) is not None for label in target.classes):
        notify(
            f"The target {target.name!r} is read as {len(target.classes)} classes, from "
            f"{target.classes[0]} to {target.classes[-1]}. If they are grades or amounts, pass "
            f"{option('task', Numbers.task)}."
        )


def array_target(y: Any, rows: int, task: str) -> tuple[Target, NDArray[Any] | None]:
    """Return the target of a user's ``y``, and for classes the original labels in class order."""
    if task not in TASKS:
        raise unknown_name("task", task, TASKS)
    if y is None:
        raise KernelSearchError("The search requires y to be passed, but the target y is None.")
    name = getattr(y, "name", None)
    if not (isinstance(name, str) and name):
        name = "class" if task == Classes.task else "target"
    values = np.asarray(y)
    if values.shape not in ((rows,), (rows, 1)):
        raise KernelSearchError(
            f"y should be a 1d array with a value for each of the {rows} rows, "
            f"got shape {values.shape}."
        )
    if values.dtype.kind == "c":
        raise KernelSearchError("Complex data not supported, as in y.")
    # Among texts, NumPy would make NaN the text 'nan'.
    if pd.isna(np.asarray(y, dtype=object) if values.dtype.kind == "U" else values).any():
        raise KernelSearchError("Input y contains NaN or None. Leave out the rows that have none.")
    if task == Numbers.task:
        numbers, words = to_numbers(values.ravel())
        _refuse_words(name, words)
        return _numbers(name, numbers), None
    codes, labels = _array_labels(values.ravel())
    classes = [str(label) for label in labels]
    check_classes(name, classes)
    _warn_of_odd_labels(name, classes)
    return Classes(name, codes, tuple(classes)), labels


def new_target(labels: Sequence[str | None], known: Target) -> tuple[NDArray[np.intp], Target]:
    """Return the new rows that have a label, and their target in the terms of a ``known`` one.

    Labels that it lacks become further classes, after its own.
    """
    cells = np.array(labels, dtype=object)
    if not isinstance(known, Classes):
        values, words = to_numbers(cells, *settle_notation(cells, "."))
        _refuse_words(known.name, words)
        rows = np.flatnonzero(~np.isnan(values))
        _refuse_infinity(known.name, values[rows])
        return rows, Numbers(known.name, values[rows])
    codes, texts = factorize(cells, label_of)
    index = {label: code for code, label in enumerate(known.classes)}
    keys = [loose_key(label) for label in known.classes]
    strange = [text for text in texts if text not in index]
    respelt = [text for text in strange if keys.count(loose_key(text)) == 1]
    index |= {text: keys.index(loose_key(text)) for text in respelt}
    unknown = [text for text in strange if text not in index]
    index |= {text: code for code, text in enumerate(unknown, start=len(known.classes))}
    if respelt:
        pairs = ", ".join(f"{text!r} as {known.classes[index[text]]!r}" for text in respelt[:5])
        warn(f"Labels that are spelt otherwise than in training are counted alike: {pairs}.")
    if unknown:
        warn(f"Labels that the training rows lacked count as errors: {examples(unknown)}.")
    rows = np.flatnonzero(codes >= 0)
    indices = np.array([index[text] for text in texts], np.intp)[codes[rows]]
    classes = (*known.classes, *unknown)
    return rows, replace(known, values=indices, classes=classes, weights=None, class_weight=None)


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


def _is_continuous(cells: Cells, values: NDArray[np.float64], words: list[str]) -> bool:
    """Tell whether a column's numbers are too many, or too seldom repeated, for classes."""
    distinct = len(pd.unique(values[~np.isnan(values)]))
    if distinct <= 9 * len(set(words)):
        return distinct > max(20, len(cells) / 2)
    if distinct > MAX_CLASSES:
        return True
    codes, labels = factorize(cells, label_of)
    rows_each = (codes >= 0).sum() / len(labels)
    numbers = [number for number in map(number_of, labels) if number is not None]
    if not numbers:  # Prices and percentages often name classes.
        return len(labels) > 20 and rows_each < 2
    if any(number % 1 for number in numbers) and (len(labels) > 10 or rows_each < 2):
        return True
    return len(labels) > 20 and rows_each < 5


def _is_id(name: str, values: NDArray[np.float64]) -> bool:
    is_serial = len(values) > 20 and (np.diff(np.sort(values)) == 1).all()
    return is_serial or reason_against_numbers(name, values) == "ID"


def _read_classes(name: str, cells: Cells) -> tuple[NDArray[np.intp], Classes]:
    codes, labels = factorize(cells, label_of)
    rows = np.flatnonzero(codes >= 0)
    if len(labels) > 20 and len(rows) < 2 * len(labels):
        raise KernelSearchError(
            f"The target {name!r} has a different value in most rows ({examples(labels)}). "
            "Choose another target or, if each column is one example, pass --transpose."
        )
    check_classes(name, labels)
    _warn_of_odd_labels(name, labels)
    order = sorted_as_numbers(labels)
    return rows, Classes(name, np.argsort(order)[codes[rows]], tuple(labels[i] for i in order))


def sorted_as_numbers(labels: list[str]) -> NDArray[np.intp]:
    """Return the order of sorted labels, which is that of their values if all are numbers."""
    numbers = [number_of(label) for label in labels]
    if None in numbers:
        return np.arange(len(labels))
    return np.argsort(np.array(numbers), kind="stable")


def _warn_of_odd_labels(name: str, labels: list[str]) -> None:
    warn_of_spellings(f"The target {name!r} has labels", labels)
    if gaps := [label for label in labels if label.lower() in GAPS]:
        remedy = phrase(command="empty those cells", python="leave those rows out")
        warn(
            f"The target {name!r} has the label {examples(gaps)}, which counts as a class. "
            f"If it means that the label is missing, {remedy}."
        )


def _array_labels(y: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[Any]]:
    try:
        labels, codes = np.unique(y, return_inverse=True)
    except TypeError as error:
        raise KernelSearchError("Unknown label type: y mixes text and numbers.") from error
    if any(isinstance(label, float | np.floating) and not label.is_integer() for label in labels):
        raise KernelSearchError(
            "Unknown label type: continuous. y holds fractions or infinity, and a classifier "
            f"needs classes. {_try_regression()}."
        )
    if labels.dtype == object and not isinstance(labels[0], str):
        labels = np.array(labels.tolist())  # scikit-learn takes only texts as objects.
    return codes, labels


def _try_regression() -> str:
    return phrase(
        command="Pass --task regression", python="For regression, use KernelSearchRegressor"
    )


def _numbers(name: str, values: NDArray[np.float64]) -> Numbers:
    _refuse_infinity(name, values)
    if len(values) < 2 or values.min() == values.max():
        found = "no values" if not len(values) else f"only one value, {values[0]:g}"
        count = phrase(command="", python=f" (n_samples = {len(values)})")
        raise KernelSearchError(
            f"The target {name!r} has {found}{count}, so there is nothing to predict. Choose "
            "another target, or add rows."
        )
    return Numbers(name, values)


def _refuse_words(name: str, words: list[str]) -> None:
    if words:
        raise KernelSearchError(
            f"The target {name!r} holds words in {len(words):,} of its rows ({examples(words)}), "
            "and a regression needs numbers. Mend those cells, or choose another target."
        )


def _refuse_infinity(name: str, values: NDArray[np.float64]) -> None:
    if len(bad := values[~(np.abs(values) <= MAX_VALUE)]):
        raise KernelSearchError(
            f"The target {name!r} holds {bad[0]:g}. It may hold no NaN or infinity, and nothing "
            f"beyond ±{MAX_VALUE:g}. Correct the cell, or leave the row out."
        )
