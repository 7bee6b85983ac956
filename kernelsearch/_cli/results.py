"""A study's data and verdict in the terminal."""

import shlex
from collections.abc import Sequence

import click

from kernelsearch._cli.messages import printable
from kernelsearch._cli.tables import print_table, say
from kernelsearch._data.dataset import Dataset
from kernelsearch._evaluation.metrics import Metric, format_difference, format_score
from kernelsearch._evaluation.trial import Trial
from kernelsearch._files import as_json as json_text
from kernelsearch._record.folder import StudyFolder
from kernelsearch._record.results import summarise
from kernelsearch._selection.comparison import Gap
from kernelsearch._selection.grid import gamma_table
from kernelsearch._selection.verdict import Verdict
from kernelsearch._selection.wording import headline, sentences

_NAMES_SHOWN = 12


def describe_dataset(dataset: Dataset) -> str:
    columns = dataset.schema.columns
    parts = {
        "classes": [f"{label} ({count:,})" for label, count in dataset.target.counts.items()],
        "numeric": [column.name for column in columns if column.categories is None],
        "categorical": [column.name for column in columns if column.categories is not None],
    }
    lines = [f"{dataset.name}: {len(dataset.target.values):,} rows, target {dataset.target.name!r}"]
    lines += [f"  {len(names)} {kind}: {_some(names)}" for kind, names in parts.items() if names]
    if dataset.groups is not None:
        lines.append(f"  {dataset.groups.max() + 1:,} groups")
    if dataset.ignored:
        reasons = ", ".join(f"{name} ({why})" for name, why in dataset.ignored.items())
        lines.append(f"  {len(dataset.ignored)} left out: {reasons}")
    if set(dataset.ignored.values()) - {"dropped", "groups"}:
        lines.append("  To keep a column, pass it to --numeric or --categorical.")
    return "\n".join(map(printable, lines))


def print_results(folder: StudyFolder, verdict: Verdict, *, as_json: bool) -> None:
    if as_json:
        click.echo(json_text(summarise(folder.name, verdict)), nl=False)
        return
    metric, settings = verdict.task.metric, folder.read_header().settings
    counts = ", ".join(f"{n} {state}" for state, n in verdict.trial_counts.items() if n)
    say()
    if settings.kind == "sweep":
        _print_gamma_table(verdict)
    say(f"Each family's best in {folder.name!r} ({counts}):", "bold")
    _print_families(verdict)
    say("Tuned scores are optimistic. Bend is 0 for a flat boundary. * clearly behind.", "dim")
    say()
    for title, trial in (("best", verdict.best), ("smoothest", verdict.smoothest)):
        say(f"{title:<10} {trial.config}: {_score_and_bend(metric, trial)}")
    recall = sorted(verdict.recall.items(), key=lambda item: item[1])
    shares = _some([f"{label}: {share:.0%}" for label, share in recall])
    say(f"{'model':<10} the {verdict.select}, with recall {shares}")
    say()
    say(headline(verdict), "bold")
    for sentence in sentences(verdict):
        say(sentence)
    if len(verdict.trials) == 1 or settings.stored().get("configs"):
        say("If a search on these rows chose what was scored here, report its estimate instead.")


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
    say("Next:")
    for step, purpose in steps.items():
        say(f"  {step:<{max(map(len, steps))}}  # {purpose}")


def _print_families(verdict: Verdict) -> None:
    metric = verdict.task.metric
    rows: list[list[object]] = [
        [
            family.name,
            format_score(metric, family.best.cv_score),
            None if family.best is verdict.best else _gap(metric, family.gap),
            f"{family.best.bend:.2f}",
            None if family.small_gamma_cost is None else _points(metric, family.small_gamma_cost),
            family.n_trials,
        ]
        for family in verdict.families
    ]
    majority = format_score(metric, verdict.majority_score)
    rows.append(["majority class", majority, _gap(metric, verdict.majority_gap)])
    columns = ["kernel", "tuned\nscore", "against the best\n(95% interval)", "bend"]
    print_table([*columns, "cost of\nsmall γ", "trials"], rows)


def _print_gamma_table(verdict: Verdict) -> None:
    metric, table = verdict.task.metric, gamma_table(verdict.trials)
    cells = {
        metric.name: lambda trial: format_score(metric, trial.cv_score),
        "bend": lambda trial: f"{trial.bend:.2f}",
    }
    for title, cell in cells.items():
        say(f"{title} by gamma and kernel:", "bold")
        rows = [
            [gamma and f"{gamma:g}", *(cell(trial) if trial else "-" for trial in row.values())]
            for gamma, row in table.rows.items()
        ]
        print_table(["gamma", *table.kernels], rows)
        say()


def _score_and_bend(metric: Metric, trial: Trial) -> str:
    return f"{format_score(metric, trial.cv_score)}, bend {trial.bend:.2f}"


def _gap(metric: Metric, gap: Gap) -> str:
    difference, low, high = (_points(metric, x) for x in (gap.difference, gap.low, gap.high))
    return f"{difference} ({low} to {high}){'*' if gap.is_worse else ' '}"


def _points(metric: Metric, difference: float) -> str:
    return format_difference(metric, difference).removesuffix(" points")


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more
