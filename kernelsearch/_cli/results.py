"""A study's data and verdict in the terminal. What a reader must decide comes first."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from kernelsearch._cli.tables import print_facts, print_table, say
from kernelsearch._console import printable
from kernelsearch._data.dataset import Dataset
from kernelsearch._data.target import Classes
from kernelsearch._evaluation.smoothness import LOW_BEND
from kernelsearch._evaluation.trial import Trial
from kernelsearch._files import as_json as json_text
from kernelsearch._learners.config import SMALL_RELATIVE_GAMMA
from kernelsearch._record.folder import StudyFolder
from kernelsearch._record.header import Header
from kernelsearch._record.summary import summarise
from kernelsearch._report.terms import METRICS
from kernelsearch._scorers.contract import Scorer
from kernelsearch._scorers.means import MAE, RMSE
from kernelsearch._selection.comparison import Gap
from kernelsearch._selection.grid import gamma_table
from kernelsearch._selection.verdict import Verdict
from kernelsearch._selection.wording import (
    about_the_kernels,
    about_the_model,
    beaten,
    headline,
)

_NAMES_SHOWN, _CLASSES_SHOWN, _COLUMNS_SHOWN = 12, 6, 3
# The reasons for leaving a column out that the user gave.
_ASKED_FOR = {"dropped", "groups", "weights", "time", "folds"}


def describe_dataset(dataset: Dataset) -> str:
    columns, target = dataset.schema.columns, dataset.target
    counts = target.counts if isinstance(target, Classes) else {}
    parts = {
        "classes": [f"{label} ({count:,})" for label, count in counts.items()],
        "numeric": [column.name for column in columns if column.categories is None],
        "categorical": [column.name for column in columns if column.categories is not None],
    }
    what = "target" if counts else "a regression on"
    guess = " (a guess: the last column; --target names another)" * dataset.target_is_guessed
    lines = [f"{dataset.name}: {len(dataset):,} rows, {what} {target.name!r}{guess}"]
    if not counts:
        lines.append(f"  values from {target.values.min():.4g} to {target.values.max():.4g}")
    lines += [f"  {len(names):,} {kind}: {_some(names)}" for kind, names in parts.items() if names]
    if dataset.groups is not None:
        lines.append(f"  {dataset.groups.max() + 1:,} groups")
    if dataset.ignored:
        # A constant column is the least worth naming, and a wide table may have thousands.
        ignored = sorted(dataset.ignored.items(), key=lambda item: item[1] == "constant")
        reasons = [f"{name} ({why})" for name, why in ignored]
        lines.append(f"  {len(reasons):,} left out: {_some(reasons)}")
    if set(dataset.ignored.values()) - _ASKED_FOR:
        lines.append("  To keep a column, pass it to --numeric or --categorical.")
    return "\n".join(map(printable, lines))


def print_results(study: str, header: Header, verdict: Verdict, *, as_json: bool) -> None:
    if as_json:
        print(json_text(summarise(study, verdict)), end="", flush=True)
        return
    _print_decision(header, verdict)
    say()
    print_facts(_facts(verdict))
    say()
    if header.settings.kind == "sweep":
        _print_gamma_table(verdict)
    _print_families(study, verdict)
    for sentence in about_the_kernels(verdict):
        say(sentence)
    print_facts(_alternatives(verdict))


def print_next_steps(folder: StudyFolder) -> None:
    name = shlex.quote(folder.name)
    steps = {
        f"kernelsearch ui {name}": "the trials in MLflow",
        f"kernelsearch export {name}": "the best configs, or --format model",
    }
    say()
    if folder.report_file.is_file():
        say(f"Report: {folder.report_file}")
    for step, purpose in steps.items():
        say(f"{step:<{max(map(len, steps))}}  # {purpose}")


def _print_decision(header: Header, verdict: Verdict) -> None:
    """Say how good the model is, and whether to trust that."""
    say()
    for sentence in filter(None, [beaten(verdict), headline(verdict)]):
        say(sentence, "bold")
    if (metric := verdict.task.scorer.name) != "accuracy" and metric in METRICS:
        say(METRICS[metric], "dim")
    for sentence in about_the_model(verdict):
        say(sentence)
    if len(verdict.trials) == 1 or getattr(header.settings, "configs", None):
        say("If a search on these rows chose what was scored here, report its estimate instead.")
    if n_warnings := len(verdict.warnings):
        warnings = "warning" if n_warnings == 1 else f"{n_warnings} warnings"
        say(f"Read the {warnings}, above or in the report, before you trust the estimate.", "bold")


def _facts(verdict: Verdict) -> dict[str, str]:
    """Return a line on the model, and one on each thing that was measured of it."""
    scorer, members = verdict.task.scorer, verdict.members
    facts = {"model": str(members[0].config)}
    if len(members) > 1:
        facts["model"] = f"a weighted average of {len(members)} trials, led by {members[0].config}"
    if verdict.baselines:
        facts["baselines"] = ", ".join(
            f"{baseline.name} {scorer.format(baseline.score)}" for baseline in verdict.baselines
        )
    if verdict.recall:
        worst_first = sorted(verdict.recall, key=verdict.recall.__getitem__)
        facts["recall"] = f"{_shares(verdict.recall, worst_first)} (share of rows found)"
        facts["precision"] = f"{_shares(verdict.precision, worst_first)} (share of answers right)"
    else:
        errors = ", ".join(_tuned_error(verdict, error) for error in (RMSE, MAE))
        facts["errors"] = f"{errors} (tuned, in the target's units)"
    shown = {name: _loss(scorer, loss) for name, loss in verdict.importance.items() if loss > 0}
    losses = [f"{name} {loss}" for name, loss in shown.items() if loss != _loss(scorer, 0)]
    if losses:
        unit = "points" if scorer.is_percent else scorer.name
        change = "lost" if scorer.sign > 0 else "added"
        facts["columns"] = f"{', '.join(losses[:_COLUMNS_SHOWN])} ({unit} {change} if shuffled)"
    return facts


def _alternatives(verdict: Verdict) -> dict[str, str]:
    """Return a line on each trial that another ``--select`` would have made the model."""
    trials = {"best": verdict.best}
    if verdict.smoothest is not verdict.best:
        trials["smoothest"] = verdict.smoothest
    return {
        title: _described(verdict.task.scorer, trial)
        for title, trial in trials.items()
        if verdict.members != [trial]
    }


def _print_families(study: str, verdict: Verdict) -> None:
    scorer, families = verdict.task.scorer, verdict.families
    columns = ["kernel", "tuned\nscore", "against the best\n(95% interval)", "trials", "bend"]
    has_small_gamma = any(family.small_gamma for family in families)
    if has_small_gamma:
        columns += ["small γ\nscore", "small γ\nbend"]
    rows = []
    for family in families:
        best, small = family.best, family.small_gamma
        gap = None if best is verdict.best else _gap(scorer, family.gap)
        rows.append([family.name, scorer.format(best.cv_score), gap, family.n_trials, _bend(best)])
        if small:
            rows[-1] += [scorer.format(small.trial.cv_score), _bend(small.trial)]
    if not verdict.has_cells:
        name, score = verdict.task.dataset.target.trivial_name, verdict.task.trivial_score
        rows.append([name, scorer.format(score), _gap(scorer, verdict.trivial_gap)])

    counts = ", ".join(f"{n} {state}" for state, n in verdict.trial_counts.items() if n)
    say(f"Each kernel family's best trial in {study!r} ({counts}):", "bold")
    print_table(columns, rows)
    say(f"* Clearly behind. Bend is 0 for a linear model, and smooth up to {LOW_BEND}.", "dim")
    if any(trial.relative_gamma is not None for trial in verdict.trials):
        rule = f"γ times the typical distance between rows is at most {SMALL_RELATIVE_GAMMA}"
        say(f"γ (gamma) is small if {rule}.", "dim")


def _print_gamma_table(verdict: Verdict) -> None:
    scorer, table = verdict.task.scorer, gamma_table(verdict.trials)
    cells = {scorer.name: lambda trial: scorer.format(trial.cv_score), "bend": _bend}
    for title, cell in cells.items():
        say(f"{title} by gamma and kernel:", "bold")
        rows = [
            [gamma and f"{gamma:g}", *(cell(trial) if trial else "-" for trial in row.values())]
            for gamma, row in table.rows.items()
        ]
        print_table(["gamma", *table.kernels], rows)
        say()


def _tuned_error(verdict: Verdict, error: Scorer) -> str:
    task, outputs = replace(verdict.task, scorer=error), verdict.choice.outputs
    return f"{error.name} {error.format(task.unbiased_score(outputs))}"


def _shares(shares: dict[str, float], labels: Sequence[str]) -> str:
    return _some([f"{label}: {shares[label]:.0%}" for label in labels], _CLASSES_SHOWN)


def _described(scorer: Scorer, trial: Trial) -> str:
    bend = "" if trial.bend is None else f", bend {_bend(trial)}"
    return f"{trial.config}: {scorer.format(trial.cv_score)}{bend}"


def _bend(trial: Trial) -> str:
    return "" if trial.bend is None else f"{trial.bend:.2f}"


def _gap(scorer: Scorer, gap: Gap) -> str:
    ends = sorted((gap.low, gap.high), key=scorer.shown)
    difference, low, high = (_plain(scorer.format_difference(x)) for x in (gap.difference, *ends))
    return f"{difference} ({low} to {high}){'*' if gap.is_worse else ' '}"


def _loss(scorer: Scorer, loss: float) -> str:
    return _plain(scorer.format_loss(loss))


def _plain(difference: str) -> str:
    return difference.removesuffix(" points")


def _some(names: Sequence[str], most: int = _NAMES_SHOWN) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
