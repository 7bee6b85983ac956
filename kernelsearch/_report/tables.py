"""Tables as text, and those that compare the model with its rivals."""

from collections.abc import Sequence
from typing import NamedTuple

from kernelsearch._learners.baselines import BASELINE_TITLES
from kernelsearch._scorers.contract import Scorer
from kernelsearch._selection.comparison import Gap
from kernelsearch._selection.estimate import LEVEL
from kernelsearch._selection.verdict import Verdict

_INTERVAL = f"{LEVEL:.0%} interval"


class Track(NamedTuple):
    """An interval drawn beside a row. Its places are shares of the width, and may lie outside."""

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
    rows = [["this model", "", scorer.format(verdict.estimate.score), "", ""]]
    rivals = [
        (BASELINE_TITLES[baseline.name], baseline.score, baseline.gap)
        for baseline in sorted(verdict.baselines, key=lambda baseline: -baseline.score)
    ]
    trivial = f"always the {task.dataset.target.trivial_name}"
    for title, score, gap in [*rivals, (trivial, task.trivial_score, verdict.trivial_gap)]:
        rows.append([title, _outcome(gap), scorer.format(score), *_gap_cells(scorer, gap)])
    gaps = [gap for _, _, gap in rivals]
    # The trivial answer is often so far behind that it would squeeze the others into dots.
    tracks = _tracks(scorer, [*gaps, verdict.trivial_gap], gaps or [verdict.trivial_gap])
    columns = ["Model", "Outcome", scorer.name, "Difference", _INTERVAL]
    return Table(columns, rows, 2, [None, *tracks])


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
    tracks = [None, *_tracks(scorer, gaps, gaps)] if gaps else []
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
    """Leave out the columns of numbers that no row has."""
    kept = [
        j
        for j in range(len(table.columns))
        if j < table.n_labels or any(row[j] for row in table.rows)
    ]
    rows = [[row[j] for j in kept] for row in table.rows]
    return table._replace(columns=[table.columns[j] for j in kept], rows=rows)


def _outcome(gap: Gap) -> str:
    if gap.is_better:
        return "clearly better"
    return "clearly worse" if gap.is_worse else "no clear difference"


def _gap_cells(scorer: Scorer, gap: Gap) -> list[str]:
    ends = sorted((gap.low, gap.high), key=scorer.shown)
    low, high = (scorer.format_difference(end).removesuffix(" points") for end in ends)
    cells = [scorer.format_difference(gap.difference), f"{low} to {high}"]
    return [cell.replace("-", "−") for cell in cells]


def _tracks(scorer: Scorer, gaps: list[Gap], in_view: list[Gap]) -> list[Track]:
    ends = [0.0, *(scorer.shown(end) for gap in in_view for end in (gap.low, gap.high))]
    width = max(ends) - min(ends) or 1.0

    def place(difference: float) -> float:
        return 0.1 + 0.8 * (difference - min(ends)) / width

    shown = (gap.signed(scorer.sign) for gap in gaps)
    return [Track(*map(place, (0.0, gap.low, gap.difference, gap.high))) for gap in shown]
