"""A labelled table, as the search sees it."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.schema import Schema


@dataclass(frozen=True, eq=False)
class Dataset:
    """Coded rows with their labels.

    ``X`` is the coded matrix of ``schema``, ``y`` indexes ``classes``, and ``groups`` holds
    codes from 0. ``ignored`` maps each column that was left out to the reason, and
    ``unlabelled`` counts the rows that were left out.
    """

    name: str
    schema: Schema
    X: NDArray[np.float64]
    y: NDArray[np.intp]
    classes: tuple[str, ...]
    target: str = "class"
    groups: NDArray[np.intp] | None = None
    ignored: dict[str, str] = field(default_factory=dict)
    unlabelled: int = 0

    @property
    def class_counts(self) -> dict[str, int]:
        counts = np.bincount(self.y, minlength=len(self.classes))
        return dict(zip(self.classes, counts.tolist(), strict=True))

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that a search depends on, whatever file the rows came from."""
        columns = [(column.name, column.categories) for column in self.schema.columns]
        digest = hashlib.sha256(ascii((columns, self.classes)).encode())
        # NaN and zero each have several bit patterns.
        digest.update((np.nan_to_num(self.X, nan=np.inf) + 0.0).astype("<f8").tobytes())
        for codes in (self.y, self.groups):
            if codes is not None:
                digest.update(codes.astype("<i8").tobytes())
        return digest.hexdigest()[:16]

    def subset(self, rows: NDArray[np.intp]) -> Self:
        groups = self.groups
        if groups is not None:
            groups = np.unique(groups[rows], return_inverse=True)[1]
        return replace(self, X=self.X[rows], y=self.y[rows], groups=groups)
