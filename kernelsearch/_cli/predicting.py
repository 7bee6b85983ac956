"""The work of ``predict``: answers written block by block, and remarks on them."""

import shlex
from collections.abc import Iterator
from math import isnan
from pathlib import Path

import numpy as np

from kernelsearch._cli.output import deliver
from kernelsearch._cli.signals import raise_if_interrupted
from kernelsearch._console import note
from kernelsearch._data.loading import NewRows, new_target
from kernelsearch._data.target import Classes, Numbers, Outputs, Target
from kernelsearch._engine.holdout import score_on
from kernelsearch._engine.progress import Progress
from kernelsearch._errors import KernelSearchError, warn
from kernelsearch._export.predictions import Answers, row_blocks
from kernelsearch._export.spreadsheet import Rows, csv_blocks
from kernelsearch._model.links import ValueLink
from kernelsearch._model.model import Model
from kernelsearch._scorers.lookup import SCORERS, scorer_for

_USUAL_METRICS = {
    Classes.task: ("accuracy", "balanced_accuracy"),
    Numbers.task: ("r2", "rmse", "mae"),
}


def answers_for(model: Model, proba: bool, interval: float | None) -> Answers:
    if isinstance(model.link, ValueLink):
        if proba:
            raise KernelSearchError(
                f"--proba is for classes, but this is a regression on {model.target!r}. "
                "For its uncertainty, pass --interval 0.9."
            )
        half_width = None if interval is None else model.link.half_width(interval)
        return Answers(None, half_width=half_width)
    if interval is not None:
        raise KernelSearchError(
            f"--interval is for regression, but {model.target!r} holds classes. "
            "For their probabilities, pass --proba."
        )
    return Answers(model.labels, proba)


def predict_rows(model: Model, new: NewRows, answers: Answers, output: Path | None) -> None:
    kept = [f"input_{name}" if name in answers.header else name for name in new.kept]
    header, n_rows = [*kept, *answers.header], new.X.shape[0]
    score, turn = _Score(model, new), _Turn(model, answers)

    def blocks() -> Iterator[Rows]:
        with Progress().stage("Predicting", n_rows) as report:
            for rows in row_blocks(n_rows, len(header)):
                raise_if_interrupted()
                outputs = model.outputs(new.X[rows])
                score.add(outputs)
                turn.add(outputs)
                copied = (cells[rows] for cells in new.kept.values())
                yield zip(*copied, *answers.columns(outputs), strict=True)
                report(rows.stop, "")

    deliver(csv_blocks(header, blocks()), output)
    for remark in filter(None, (score.remark(), turn.remark())):
        note(remark)
    if new.ids and not new.kept:
        note(f"To copy the rows' IDs to the output, pass --keep {shlex.quote(new.ids[0])}.")


class _Score:
    """The model's score on the labelled rows: in its study's metric, and in the usual ones."""

    def __init__(self, model: Model, new: NewRows) -> None:
        self._labels = new.labels if new.labels and any(new.labels) else None
        self._known: Target = Numbers(model.target, np.empty(0))
        if model.labels is not None:
            classes, no_rows = tuple(map(str, model.labels)), np.empty(0, np.intp)
            self._known = Classes(model.target, no_rows, classes, positive=model.positive)
        names = _USUAL_METRICS[self._known.task]
        if model.metric in SCORERS and model.metric not in names:
            names = (model.metric, *names)
        self._scorers = [scorer_for(name, self._known) for name in names]
        self._needs_scores = self._scorers[0].needs in ("scores", "probabilities")
        self._parts: list[Outputs] = []

    def add(self, outputs: Outputs) -> None:
        if self._labels:
            self._parts.append(outputs if self._needs_scores else Outputs(outputs.predictions))

    def remark(self) -> str | None:
        if not self._labels:
            return None
        try:
            rows, truth = new_target(self._labels, self._known)
        except KernelSearchError as error:  # The predictions are good all the same.
            warn(f"The rows are not scored. {error}")
            return None
        if not len(rows):
            return None
        outputs = Outputs.join(self._parts).take(rows)
        scores = ((scorer, score_on(truth, outputs, scorer)) for scorer in self._scorers)
        shown = (f"{scorer.name} {scorer.format(x)}" for scorer, x in scores if not isnan(x))
        return f"Scores on the labelled rows ({len(rows):,}): {', '.join(shown)}."


class _Turn:
    """The rows whose label is not their likeliest class, and where two labels change over.

    A few rows near a boundary are worth a remark only beside their probabilities.
    """

    def __init__(self, model: Model, answers: Answers) -> None:
        self._model, self._is_in_sight, self._n_differing = model, answers.has_probabilities, 0
        self._highest_no, self._lowest_yes = 0.0, 1.0

    def add(self, outputs: Outputs) -> None:
        if self._model.labels is None:
            return
        probabilities, positive = outputs.probabilities(), self._model.positive
        self._n_differing += np.sum(probabilities.argmax(axis=1) != outputs.predictions)
        chances, is_yes = probabilities[:, positive], outputs.predictions == positive
        self._highest_no = chances[~is_yes].max(initial=self._highest_no)
        self._lowest_yes = chances[is_yes].min(initial=self._lowest_yes)

    def remark(self) -> str | None:
        model = self._model
        if model.labels is None:
            return None
        turning = f"The label turns to {str(model.labels[model.positive])!r} at a probability"
        if model.threshold is not None:
            return f"{turning} of {model.threshold:.3g}, the model's threshold."
        is_lopsided = len(model.labels) == 2 and (self._lowest_yes < 0.4 or self._highest_no > 0.6)
        if not (self._n_differing and (self._is_in_sight or is_lopsided)):
            return None
        differing = f"Rows whose label is not their likeliest class: {self._n_differing:,}."
        if len(model.labels) > 2:
            return f"{differing} The labels are those that the study scored."
        low, high = (f"{end:.2f}" for end in (self._highest_no, self._lowest_yes))
        where = f"of {low}" if low == high else f"between {low} and {high}"
        return f"{differing} {turning} {where}. To set that point, pass --threshold to optimize."
