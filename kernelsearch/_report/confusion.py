"""The chosen trial's mistakes, cut to what a page can show."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kernelsearch._selection.verdict import Verdict

_CLASSES_SHOWN = 26


class ClassRow(NamedTuple):
    """``counts`` are the predictions of each class shown, and ``elsewhere`` those of the rest."""

    label: str
    counts: list[int]
    elsewhere: int
    total: int
    recall: float


@dataclass(frozen=True)
class Confusion:
    """With many classes, ``rows`` are those with the lowest recall, and ``hidden`` the others."""

    rows: list[ClassRow]
    hidden: dict[str, float]


def confusion_of(verdict: Verdict) -> Confusion:
    labels, recall = list(verdict.recall), list(verdict.recall.values())
    order = np.argsort(recall, kind="stable")
    shown = np.sort(order[:_CLASSES_SHOWN])
    rows = []
    for index in shown:
        counts, total = verdict.confusion[index, shown], int(verdict.confusion[index].sum())
        elsewhere = total - int(counts.sum())
        rows.append(ClassRow(labels[index], counts.tolist(), elsewhere, total, recall[index]))
    return Confusion(rows, {labels[index]: recall[index] for index in order[_CLASSES_SHOWN:]})
