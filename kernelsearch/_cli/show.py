"""kernelsearch show"""

from typing import TYPE_CHECKING, Any

import click

from kernelsearch._cli.options import as_json
from kernelsearch._console import note
from kernelsearch._errors import KernelSearchError, notify

if TYPE_CHECKING:
    from kernelsearch._record.folder import StudyFolder


@click.command()
@click.argument("study", required=False)
@as_json
def command(study: str | None, as_json: bool) -> None:
    """List the studies, or show one."""
    if study is None:
        _list_studies(as_json)
        return
    from kernelsearch._cli.results import describe_dataset, print_next_steps, print_results
    from kernelsearch._engine.stored import stored_verdict
    from kernelsearch._record.catalogue import find_study

    folder = find_study(study)
    verdict = stored_verdict(folder)
    if not as_json:
        click.echo(describe_dataset(verdict.task.dataset))
        for warning in verdict.warnings:
            note(f"Warning: {warning}")
    print_results(folder.name, folder.read_header(), verdict, as_json=as_json)
    if not as_json:
        print_next_steps(folder)
    if not folder.model_file.is_file():
        note("The study is running, was stopped, or has no model. Its command resumes it.")


def _list_studies(as_json: bool) -> None:
    from kernelsearch import _files
    from kernelsearch._cli.tables import print_table
    from kernelsearch._record import formats
    from kernelsearch._record.catalogue import list_studies

    studies = list(filter(None, map(_overview, list_studies())))
    if as_json:
        click.echo(_files.as_json({"format": formats.RESULTS, "studies": studies}), nl=False)
    elif not studies:
        click.echo("No studies yet. Start one with 'kernelsearch optimize --dataset cmc'.")
    else:
        columns = ["study", "data", "metric", "trials", "best kernel", "expected on new data"]
        print_table(columns, map(_row, studies), text_columns=(0, 1, 2, 4))


def _row(study: dict[str, Any]) -> list[object]:
    from kernelsearch._scorers.lookup import SCORERS

    scorer, estimate, expected = SCORERS.get(study["metric"]), study["estimate"], "unfinished"
    if estimate:
        figures = (estimate[key] for key in ("score", "low", "high"))
        texts = (scorer.format(scorer.sign * x) if scorer else f"{x:.4g}" for x in figures)
        expected = "{} ({} to {})".format(*texts)
    kernel, n_trials = study["best"] and study["best"].get("kernel"), sum(study["trials"].values())
    return [study["study"], study["dataset"]["name"], study["metric"], n_trials, kernel, expected]


def _overview(folder: "StudyFolder") -> dict[str, Any] | None:
    from kernelsearch._selection.ranking import count_states, rank

    try:
        header, trials = folder.read_header(), folder.journal().read(with_outputs=False)
        results = folder.read_results()
    except KernelSearchError as error:  # One damaged study should not hide the others.
        notify(str(error))
        return None
    return {
        "study": folder.name,
        "dataset": {"name": header.dataset_name},
        "metric": header.settings.metric,
        "trials": count_states(trials),
        "best": next((trial.summary(header.sign) for trial in rank(trials)), None),
        "estimate": results and results["estimate"],
    }
