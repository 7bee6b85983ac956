"""A study's data and verdict in the terminal. What a reader must decide comes first."""

import shlex
from collections.abc import Sequence

from kernelsearch._cli.tables import print_table, say
from kernelsearch._console import printable
from kernelsearch._data.dataset import Dataset
from kernelsearch._data.target import Classes
from kernelsearch._evaluation.trial import Trial
from kernelsearch._files import as_json as json_text
from kernelsearch._record.folder import StudyFolder
from kernelsearch._record.header import Header
from kernelsearch._record.summary import summarise
from kernelsearch._scorers.contract import Scorer
from kernelsearch._selection.comparison import Gap
from kernelsearch._selection.grid import gamma_table
from kernelsearch._selection.verdict import Verdict
from kernelsearch._selection.wording import beaten, headline, sentences

_NAMES_SHOWN, _FIGURES_SHOWN = 12, 3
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
        reasons = ", ".join(f"{name} ({why})" for name, why in dataset.ignored.items())
        lines.append(f"  {len(dataset.ignored)} left out: {reasons}")
    if set(dataset.ignored.values()) - _ASKED_FOR:
        lines.append("  To keep a column, pass it to --numeric or --categorical.")
    return "\n".join(map(printable, lines))


def print_results(study: str, header: Header, verdict: Verdict, *, as_json: bool) -> None:
    if as_json:
        print(json_text(summarise(study, verdict)), end="", flush=True)
        return
    say()
    for sentence in filter(None, [beaten(verdict), headline(verdict)]):
        say(sentence, "bold")
    for sentence in sentences(verdict):
        say(sentence)
    if len(verdict.trials) == 1 or getattr(header.settings, "configs", ()):
        say("If a search on these rows chose what was scored here, report its estimate instead.")
    say()
    for title, text in _facts(verdict).items():
        say(f"{title:<10} {text}")
    say()
    if header.settings.kind == "sweep":
        _print_gamma_table(verdict)
    counts = ", ".join(f"{n} {state}" for state, n in verdict.trial_counts.items() if n)
    say(f"Each family's best in {study!r} ({counts}):", "bold")
    _print_families(verdict)
    say("Tuned scores are optimistic. Bend is 0 for a flat function. * clearly behind.", "dim")


def print_next_steps(folder: StudyFolder) -> None:
    name = shlex.quote(folder.name)
    steps = {
        f"kernelsearch ui {name}": "the trials in MLflow",
        f"kernelsearch export {name}": "the best configs",
        f"kernelsearch export {name} --format model": "the model, to deploy",
    }
    say()
    if folder.report_file.is_file():
        say(f"Report: {folder.report_file}")
    for step, purpose in steps.items():
        say(f"{step:<{max(map(len, steps))}}  # {purpose}")


def _facts(verdict: Verdict) -> dict[str, str]:
    """Return a line on the model, and one on each thing that was measured of it."""
    scorer, members = verdict.task.scorer, verdict.members
    model = _described(scorer, members[0])
    if len(members) > 1:
        model = f"an ensemble of {len(members)} trials, led by {members[0].config}"
    facts = {"model": model}
    for title, trial in (("best", verdict.best), ("smoothest", verdict.smoothest)):
        if members != [trial] and (title == "best" or trial is not verdict.best):
            facts[title] = _described(scorer, trial)
    if verdict.recall:
        worst_first = sorted(verdict.recall, key=verdict.recall.__getitem__)
        for title, shares in (("recall", verdict.recall), ("precision", verdict.precision)):
            facts[title] = _some([f"{c}: {shares[c]:.0%}" for c in worst_first], 2 * _FIGURES_SHOWN)
    if verdict.baselines:
        scores = (
            f"{baseline.name} {scorer.format(baseline.score)}" for baseline in verdict.baselines
        )
        facts["baselines"] = ", ".join(scores)
    losses = [f"{name} {_loss(scorer, x)}" for name, x in verdict.importance.items() if x > 0]
    if losses:
        unit = "points" if scorer.is_percent else scorer.name
        facts["columns"] = f"{unit} lost if shuffled: {', '.join(losses[:_FIGURES_SHOWN])}"
    return facts


def _print_families(verdict: Verdict) -> None:
    scorer, rows = verdict.task.scorer, []
    for family in verdict.families:
        small = family.small_gamma
        rows.append(
            [
                family.name,
                scorer.format(family.best.cv_score),
                None if family.best is verdict.best else _gap(scorer, family.gap),
                _bend(family.best),
                small and scorer.format(small.trial.cv_score),
                small and _bend(small.trial),
                family.n_trials,
            ]
        )
    if not verdict.has_cells:
        name, score = verdict.task.dataset.target.trivial_name, verdict.task.trivial_score
        rows.append([name, scorer.format(score), _gap(scorer, verdict.trivial_gap)])
    columns = ["kernel", "tuned\nscore", "against the best\n(95% interval)", "bend"]
    print_table([*columns, "small γ\nscore", "small γ\nbend", "trials"], rows)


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
