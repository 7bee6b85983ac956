"""The columns that say how a row is used: its group, its weight and its fold."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelsearch._data.cells import Cells, examples, factorize, label_of, number_of
from kernelsearch._data.labels import sorted_as_numbers
from kernelsearch._data.numerals import settle_notation, to_numbers
from kernelsearch._data.target import Classes, Target
from kernelsearch._errors import KernelSearchError


def group_codes(name: str, cells: Cells) -> NDArray[np.intp]:
    codes = factorize(cells, label_of)[0]
    refuse_gaps("group", name, codes < 0)
    # Numbered by first appearance, so that the folds do not depend on how groups are spelt.
    return pd.factorize(codes)[0]


def fold_codes(name: str, cells: Cells) -> NDArray[np.intp]:
    """Return each row's fold from 0, or -1 for a row that only trains."""
    codes, labels = factorize(cells)
    refuse_gaps("fold", name, codes < 0)
    folds = [i for i in sorted_as_numbers(labels) if number_of(labels[i]) != -1]
    if len(labels) < 2:
        raise KernelSearchError(
            f"The fold column {name!r} holds only {examples(labels)}. It needs two folds, or one "
            "fold and rows marked -1, which only train."
        )
    renumbered = np.full(len(labels), -1, np.intp)
    renumbered[folds] = np.arange(len(folds))
    return renumbered[codes]


def with_weights(target: Target, name: str, cells: Cells, decimal: str = ".") -> Target:
    weights, words = to_numbers(cells, *settle_notation(cells, decimal))
    if words:
        raise KernelSearchError(f"The weights in {name!r} must be numbers, not {examples(words)}.")
    refuse_gaps("weight", name, np.isnan(weights))
    if len(bad := weights[(weights < 0) | np.isinf(weights)]):
        raise KernelSearchError(
            f"The weights in {name!r} must be finite and not negative, but one is {bad[0]:g}."
        )
    if not weights.any():
        raise KernelSearchError(f"The weights in {name!r} are all zero. Give some rows a weight.")
    if isinstance(target, Classes) and len(np.unique(target.values[weights > 0])) < 2:
        raise KernelSearchError(
            f"Only one class has a weight above zero in {name!r}, and a classifier needs two."
        )
    return replace(target, weights=weights)


def refuse_gaps(noun: str, name: str, is_gap: NDArray[np.bool_]) -> None:
    if is_gap.any():
        raise KernelSearchError(
            f"The {noun} is missing in {is_gap.sum():,} of the rows of {name!r}. "
            f"Give every row a {noun}."
        )
