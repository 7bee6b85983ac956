"""What both reproductions say about their scores: fractions, or NaN where a fit failed."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from kernelsearch._evaluation.trial import Trial
from kernelsearch._report.paper import Section, Table
from kernelsearch._selection.estimate import LEVEL
from kernelsearch._selection.verdict import Verdict
from kernelsearch._selection.wording import counted

# A published accuracy counts as reproduced within this; other folds alone can move one as far.
TOLERANCE = 0.025
WITHIN = f"within {100 * TOLERANCE:g} points"


def accuracy(trial: Trial | None) -> float:
    return trial.cv_score if trial and trial.state == "complete" else math.nan


def percent(score: float) -> str:
    return "failed" if math.isnan(score) else f"{100 * score:.1f}"


def agreement(ours: ArrayLike, published: ArrayLike) -> str:
    is_close = np.abs(np.subtract(ours, published)) <= TOLERANCE
    return f"{is_close.sum()} of the paper's {is_close.size} accuracies are {WITHIN} of ours"


def with_equal_tuning(fair: Section) -> str:
    """Return the fair comparison's first finding, which is on the paper's claim, to stand alone."""
    return f"{fair.findings[0].removesuffix('.')} when all get the same data and tuning."


def fair_section(
    note: str, proposed: str, kernels: Sequence[str], verdicts: Mapping[str, Verdict]
) -> Section:
    """Each verdict has one trial for each kernel, scored on rows that its tuning never saw."""
    rows = []
    outcomes: dict[str, list[str]] = {
        "clearly better than both other kernels": [],
        "first, but not clearly ahead of both others": [],
        "behind the first, but not clearly": [],
        "clearly behind the first": [],
    }
    for name, verdict in verdicts.items():
        scores = {family.name: family.best.cv_score for family in verdict.families}
        worse = [family.name for family in verdict.families if family.gap.is_worse]
        cells = [
            percent(scores.get(kernel, math.nan)) + "*" * (kernel in worse) for kernel in kernels
        ]
        rows.append([name, *cells, percent(verdict.task.trivial_score)])
        if proposed not in scores:
            continue
        if math.isclose(scores[proposed], verdict.best.cv_score):
            outcome = 0 if len(worse) == len(kernels) - 1 else 1
        else:
            outcome = 3 if proposed in worse else 2
        list(outcomes.values())[outcome].append(name)
    return Section(
        "A fair comparison",
        f"{note} Accuracy in percent; a star marks a kernel that is clearly behind the first "
        f"(paired bootstrap of the rows, {LEVEL:.0%} for each data set, for this one search).",
        Table(["data", *kernels, "majority class"], rows),
        [
            f"On {len(names)} of {counted(len(rows), 'data set')}"
            f"{' (' + ', '.join(names) + ')' if names else ''}, {proposed} is {outcome}."
            for index, (outcome, names) in enumerate(outcomes.items())
            if names or index == 0
        ],
    )
