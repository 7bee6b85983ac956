"""kernelsearch show"""

from typing import TYPE_CHECKING, Any

import click

from kernelsearch._cli.messages import note
from kernelsearch._cli.options import as_json
from kernelsearch._errors import KernelSearchError

if TYPE_CHECKING:
    from kernelsearch._record.folder import StudyFolder


@click.command()
@click.argument("study", required=False)
@as_json
def command(study: str | None, as_json: bool) -> None:
    """List the studies, or show one."""
    from kernelsearch._cli.results import describe_dataset, print_next_steps, print_results
    from kernelsearch._record.results import stored_verdict
    from kernelsearch._studies.catalogue import find_study

    if study is None:
        _list_studies(as_json)
        return
    folder = find_study(study)
    verdict = stored_verdict(folder)
    if not as_json:
        click.echo(describe_dataset(verdict.task.dataset))
    print_results(folder, verdict, as_json=as_json)
    if not as_json:
        print_next_steps(folder)
    if not folder.model_file.is_file():
        note("The study is running, was stopped, or has no model. Its command resumes it.")


def _list_studies(as_json: bool) -> None:
    from kernelsearch import _files
    from kernelsearch._cli.tables import print_table
    from kernelsearch._evaluation.metrics import find_metric, format_score
    from kernelsearch._studies.catalogue import list_studies

    studies = list(filter(None, map(_overview, list_studies())))
    if as_json:
        click.echo(_files.as_json({"format": _files.FORMAT, "studies": studies}), nl=False)
        return
    if not studies:
        click.echo("No studies yet. Start one with 'kernelsearch optimize --dataset cmc'.")
        return
    rows = []
    for study in studies:
        best, metric = study["best"], find_metric(study["metric"])
        leader = [best["kernel"], format_score(metric, best["cv_score"])] if best else []
        n_trials = sum(study["trials"].values())
        rows.append([study["study"], study["dataset"]["name"], metric.name, n_trials, *leader])
    columns = ["study", "data", "metric", "trials", "best kernel", "tuned score"]
    print_table(columns, rows, text_columns=(0, 1, 2, 4))


def _overview(folder: "StudyFolder") -> dict[str, Any] | None:
    from kernelsearch._errors import warn
    from kernelsearch._selection.ranking import count_states, rank

    try:
        header, trials = folder.read_header(), folder.journal.read()
    except KernelSearchError as error:  # One damaged study should not hide the others.
        warn(str(error))
        return None
    return {
        "study": folder.name,
        "dataset": {"name": header.dataset_name},
        "metric": header.settings.metric,
        "trials": count_states(trials),
        "best": next((trial.summary() for trial in rank(trials)), None),
    }
