"""The search's inner workings: its trials, as tables and as figures."""

from itertools import accumulate
from operator import attrgetter

from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.patches import Patch

from kernelsearch._evaluation.trial import Trial
from kernelsearch._report import drawing
from kernelsearch._report.drawing import GREY, INK, Canvas, Picture, key
from kernelsearch._report.gamma import RELATIVE_GAMMA
from kernelsearch._report.marks import (
    FRAME,
    RING,
    Marks,
    bend_of,
    gamma_of,
    in_state,
    number_of,
    plot,
    pruned_key,
)
from kernelsearch._report.tables import Table, number, without_blanks
from kernelsearch._search.study import parameter_importance
from kernelsearch._selection.grid import gamma_table
from kernelsearch._selection.ranking import front, standard_error
from kernelsearch._selection.verdict import Verdict

_LEADERS = 10
_BAND = "#e6f1f8"


def leaders(verdict: Verdict) -> list[Trial]:
    return list(dict.fromkeys([*verdict.ranked[:_LEADERS], verdict.smoothest]))


def leaderboard(verdict: Verdict) -> Table:
    scorer, rows = verdict.task.scorer, []
    for trial in leaders(verdict):
        found, gap = trial.diagnostics, trial.diagnostics.get("train_gap")
        is_smoothest = trial is verdict.smoothest and trial.bend is not None
        rows.append(
            [
                f"{trial.config}{' (the smoothest)' if is_smoothest else ''}",
                str(trial.number),
                scorer.format(trial.cv_score),
                scorer.format_loss(trial.cv_std).removesuffix(" points"),
                number(trial.bend, ".2f"),
                number(found.get("extra_crossings"), ".2f"),
                number(found.get("locality"), ".3g"),
                number(found.get("sv_fraction"), ".0%"),
                "" if gap is None else scorer.format_loss(gap).removesuffix(" points"),
            ]
        )
    columns = ["Settings", "Trial", "Tuned score", "Fold SD", "Bend", "Extra crossings", "Locality"]
    return without_blanks(Table([*columns, "Support vectors", "Train gap"], rows))


def sweep_table(verdict: Verdict) -> Table:
    def cell(trial: Trial | None) -> str:
        if trial is None:
            return "no score"
        score = verdict.task.scorer.format(trial.cv_score)
        return score if trial.bend is None else f"{score} ({trial.bend:.2f})"

    kernels, by_gamma = gamma_table(verdict.trials)
    rows = [[number(gamma, "g"), *map(cell, found.values())] for gamma, found in by_gamma.items()]
    return Table(["Absolute γ", *kernels], rows)


def setting_shares(verdict: Verdict) -> dict[str, float]:
    """Return each setting's share in what sets the best trials apart, largest first.

    One that the best trial lacks is left out: it has no part in the result, whatever it did to
    other families.
    """
    lacking = {name for name, value in verdict.best.config.items() if value is None}
    shares = {
        name: share
        for name, share in parameter_importance(verdict.trials).items()
        if name not in lacking and (name in verdict.best.config or name == "learner")
    }
    total = sum(shares.values())
    return {name: share / total for name, share in shares.items()} if total else {}


def front_picture(marks: Marks) -> Picture | None:
    verdict, scorer = marks.verdict, marks.verdict.task.scorer
    best, trials = verdict.best, verdict.ranked
    if len(trials) < 2 or any(trial.bend is None for trial in trials):
        return None
    canvas = Canvas()
    axes, near = canvas.axes, (best.cv_score - standard_error(best), best.cv_score)
    axes.axhspan(*map(scorer.shown, near), color=_BAND, lw=0, zorder=0)
    plot(axes, front(trials), bend_of, marks.height, color=INK, lw=1, drawstyle="steps-pre")
    marks.draw(axes, trials, bend_of, marks.height)
    plot(axes, [best], bend_of, marks.height, **RING)
    plot(axes, [verdict.smoothest], bend_of, marks.height, **FRAME)
    axes.set(xlim=drawing.padded(0, max(0.1, *map(bend_of, trials))), xlabel="bend")
    drawing.few_ticks(axes.xaxis)
    keys = [
        *marks.family_keys(trials),
        key("best", **RING | {"ms": 11}),
        key("smoothest", **FRAME | {"ms": 11}),
        key("unbeaten", color=INK, lw=1),
        (Patch(color=_BAND), "near the best"),
        *marks.score_axis(axes, trials),
    ]
    return canvas.picture("Score against bend", f"{_source(marks)}: the complete trials", keys)


def history_picture(marks: Marks) -> Picture | None:
    trials = marks.verdict.trials
    if not any(trial.is_steered for trial in trials):
        return None
    canvas, complete = Canvas(), in_state(trials, "complete")
    axes = canvas.axes
    leaders = accumulate(complete, lambda *pair: max(pair, key=attrgetter("cv_score")))
    levels = list(map(marks.height, leaders))
    numbers = [*map(number_of, complete), trials[-1].number]
    axes.step(numbers, [*levels, levels[-1]], where="post", color=INK, lw=1)
    marks.draw(axes, marks.scored, number_of, marks.height)
    keys = [*marks.family_keys(marks.scored), *pruned_key(trials)]
    keys += [key("best so far", color=INK, lw=1), *marks.score_axis(axes, marks.scored)]
    if failed := in_state(trials, "failed"):
        worst = marks.verdict.task.scorer.shown(marks.floor)
        plot(axes, failed, number_of, lambda _: worst, marker="x", color=INK, ls="")
        keys.append(key("failed", marker="x", color=INK, ls=""))
    axes.set_xlabel("trial")
    drawing.few_ticks(axes.xaxis, integer=True)
    return canvas.picture("Search history", f"{_source(marks)}: each trial in turn", keys)


def landscape_picture(marks: Marks) -> Picture | None:
    trials = [trial for trial in marks.scored if trial.relative_gamma]
    complete = sorted(in_state(trials, "complete"), key=attrgetter("cv_score"))
    is_relative = all("relative_C" in trial.coordinates for trial in trials)

    def C(trial: Trial) -> float:
        return trial.coordinates["relative_C"] if is_relative else trial.config["C"]

    if any(len({f"{along(trial):.3g}" for trial in complete}) < 2 for along in (gamma_of, C)):
        return None
    canvas, scorer = Canvas(right=104), marks.verdict.task.scorer
    axes, heights = canvas.axes, list(map(marks.height, complete))
    shades = Normalize(min(heights), max(heights))
    colours = ScalarMappable(shades, "viridis_r" if scorer.sign > 0 else "viridis")
    drawing.score_ticks(canvas.colour_bar(colours, drawing.score_name(scorer)), scorer)
    plot(axes, in_state(trials, "pruned"), gamma_of, C, marker="o", color=GREY, mfc="none", ls="")
    x, y = list(map(gamma_of, complete)), list(map(C, complete))
    axes.scatter(x, y, 70, heights, cmap=colours.cmap, norm=shades, ec=INK, lw=0.4, zorder=3)
    axes.set(xscale="log", xlim=drawing.log_padded(map(gamma_of, trials)), xlabel=RELATIVE_GAMMA)
    axes.set(yscale="log", ylim=drawing.log_padded(map(C, trials)))
    axes.set_ylabel("relative C" if is_relative else "absolute C")
    drawing.log_ticks(axes.xaxis, 5)
    drawing.log_ticks(axes.yaxis, 6)
    keys = [drawing.Style(INK, "o").key("complete trial"), *pruned_key(trials)]
    return canvas.picture("Score by γ and C", f"{_source(marks)}: all families with a γ", keys)


def _source(marks: Marks) -> str:
    return marks.verdict.task.dataset.name
