"""Tables as text, and those that compare the model with its rivals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kernelsearch._learners.baselines import BASELINE_TITLES
from kernelsearch._scorers.contract import Scorer
from kernelsearch._selection.comparison import Gap
from kernelsearch._selection.estimate import LEVEL
from kernelsearch._selection.verdict import Verdict

_INTERVAL = f"{LEVEL:.0%} interval"


class Track(NamedTuple):
    """An interval drawn beside a row. Its places are shares of the width."""

    zero: float
    low: float
    middle: float
    high: float


class Table(NamedTuple):
    """The first ``n_labels`` columns hold text, and the others numbers."""

    columns: list[str]
    rows: list[list[str]]
    n_labels: int = 1
    tracks: Sequence[Track | None] = ()


def baseline_table(verdict: Verdict) -> Table:
    task, scorer = verdict.task, verdict.task.scorer
    baselines = sorted(verdict.baselines, key=lambda baseline: -baseline.score)
    # A nested estimate is from other folds, so the baselines were not compared with it.
    ours = baselines[0].score - baselines[0].gap.difference if baselines else verdict.estimate.score
    # The trivial answer was compared with the best trial, which says nothing of another model.
    is_best_trial = not verdict.rule.needs_scores and verdict.members == [verdict.best]
    trivial = f"always the {task.dataset.target.trivial_name}"

    def row(title: str, score: float, outcome: str = "", gap: Gap | None = None) -> list[str]:
        cells = _gap_cells(scorer, gap) if gap else ["", ""]
        return [title, outcome, scorer.format(score).replace("-", "−"), *cells]

    rows = [
        row("this one", ours),
        *(row(BASELINE_TITLES[b.name], b.score, _outcome(b.gap), b.gap) for b in baselines),
        row(trivial, task.trivial_score, _outcome(verdict.trivial_gap) if is_best_trial else ""),
    ]
    gaps = [baseline.gap for baseline in baselines]
    tracks = [None, *_tracks(scorer, gaps), None] if gaps else []
    columns = ["Model", "Outcome", scorer.name, "Difference", _INTERVAL]
    return without_blanks(Table(columns, rows, 2, tracks))


def member_table(verdict: Verdict) -> Table:
    rows = [
        [
            str(trial.config),
            str(trial.number),
            f"{weight:.0%}" if len(verdict.members) > 1 else "",
            verdict.task.scorer.format(trial.cv_score),
            number(trial.bend, ".2f"),
        ]
        for trial, weight in zip(verdict.members, verdict.choice.weights, strict=True)
    ]
    return without_blanks(Table(["Settings", "Trial", "Weight", "Tuned score", "Bend"], rows))


def family_table(verdict: Verdict) -> Table:
    scorer, (winner, *others) = verdict.task.scorer, verdict.families
    rows = [
        [
            family.name,
            "scored best" if family is winner else _outcome(family.gap),
            f"{family.n_trials:,}",
            scorer.format(family.best.cv_score),
            number(family.best.bend, ".2f"),
            *(["", ""] if family is winner else _gap_cells(scorer, family.gap)),
        ]
        for family in verdict.families
    ]
    gaps = [family.gap for family in others]
    columns = ["Family", "Outcome", "Trials", "Tuned score", "Bend", "Difference", _INTERVAL]
    tracks = [None, *_tracks(scorer, gaps)] if gaps else []
    return without_blanks(Table(columns, rows, 2, tracks))


def small_gamma_table(verdict: Verdict) -> Table:
    scorer, rows = verdict.task.scorer, []
    for family in verdict.families:
        if small := family.small_gamma:
            trial, is_best = small.trial, small.trial is family.best
            rows.append(
                [
                    family.name,
                    "yes" if small.is_smooth else "no",
                    number(trial.relative_gamma, ".3g"),
                    number(trial.config["gamma"], ".4g"),
                    scorer.format(trial.cv_score),
                    number(trial.bend, ".2f"),
                    *(["is its best", ""] if is_best else _gap_cells(scorer, small.gap)),
                ]
            )
    columns = ["Family", "Smooth and useful", "Relative γ", "Absolute γ", "Tuned score", "Bend"]
    return without_blanks(Table([*columns, "Against its best", _INTERVAL], rows, 2))


def number(value: float | None, spec: str) -> str:
    return "" if value is None else f"{value:{spec}}"


def without_blanks(table: Table) -> Table:
    """Leave out the columns that no row fills."""
    kept = [j for j in range(len(table.columns)) if any(row[j] for row in table.rows)]
    columns, rows = [table.columns[j] for j in kept], [[row[j] for j in kept] for row in table.rows]
    return Table(columns, rows, sum(j < table.n_labels for j in kept), table.tracks)


def _outcome(gap: Gap) -> str:
    if gap.is_better:
        return "clearly better"
    return "clearly worse" if gap.is_worse else "no clear difference"


def _gap_cells(scorer: Scorer, gap: Gap) -> list[str]:
    ends = sorted((gap.low, gap.high), key=scorer.shown)
    low, high = (scorer.format_difference(end).removesuffix(" points") for end in ends)
    cells = [scorer.format_difference(gap.difference), f"{low} to {high}"]
    return [cell.replace("-", "−") for cell in cells]


def _tracks(scorer: Scorer, gaps: list[Gap]) -> list[Track]:
    shown = [gap.signed(scorer.sign) for gap in gaps]
    places = np.array([[0, gap.low, gap.difference, gap.high] for gap in shown])
    shares = (places - places.min()) / (np.ptp(places) or 1)
    return [Track(*row) for row in shares.tolist()]
