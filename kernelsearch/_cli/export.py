"""kernelsearch export"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from kernelsearch._cli.messages import note
from kernelsearch._cli.options import OUTPUT
from kernelsearch._errors import KernelSearchError, needing_extra

if TYPE_CHECKING:
    from kernelsearch._evaluation.trial import Trial
    from kernelsearch._record.folder import StudyFolder

_SUFFIXES = {
    "json": ".json",
    "toml": ".toml",
    "csv": ".csv",
    "python": ".py",
    "model": ".npz",
    "onnx": ".onnx",
}


@click.command()
@click.argument("study")
@click.option(
    "--format",
    "form",
    type=click.Choice(list(_SUFFIXES), case_sensitive=False),
    help="[default: what the output's suffix implies, else json]",
)
@click.option(
    "--top",
    type=click.IntRange(min=1),
    metavar="N",
    help="How many configs.  [default: 5 as json or csv, else 1]",
)
@click.option("--per-family", is_flag=True, help="Each family's first config.")
@click.option(
    "--select",
    type=click.Choice(["best", "smoothest"], case_sensitive=False),
    help="Order by score, or by bend among the trials within one standard error of the best.  "
    "[default: the study's choice]",
)
@click.option(
    "-o", "--output", type=OUTPUT, help="[default: standard output; STUDY.npz or STUDY.onnx]"
)
def command(
    study: str,
    form: str | None,
    top: int | None,
    per_family: bool,
    select: str | None,
    output: Path | None,
) -> None:
    """Write a study's best configs, or its model."""
    from kernelsearch._cli.output import check_output, deliver
    from kernelsearch._export.configs import DEFAULT_TOP
    from kernelsearch._selection.ranking import shortlist
    from kernelsearch._selection.verdict import require_ranked
    from kernelsearch._studies.catalogue import find_study
    from kernelsearch._studies.definition import allow_imports_from

    allow_imports_from(Path.cwd())
    implied = {suffix: name for name, suffix in _SUFFIXES.items()}
    form = form or implied.get(output.suffix.lower() if output else "", "json")
    is_model = form in ("model", "onnx")
    if is_model and (per_family or top not in (None, 1)):
        raise KernelSearchError("A model is one config. Leave out --top and --per-family.")
    if top is None and not per_family:
        top = DEFAULT_TOP if form in ("json", "csv") else 1

    folder = find_study(study)
    settings = folder.read_header().settings
    check_output(output, [settings.dataset, settings.test])
    ranked = require_ranked(folder.journal.read())
    trials = shortlist(ranked, select or settings.select, per_family=per_family)[:top]
    if is_model:
        _write_model(folder, trials[0], form, output or Path(folder.name + _SUFFIXES[form]))
    else:
        deliver(_as_text(folder, trials, form), output)


def _as_text(folder: "StudyFolder", trials: "list[Trial]", form: str) -> str:
    from kernelsearch._export.configs import configs_as_csv, configs_as_json, configs_as_toml

    if form == "json":
        return configs_as_json(folder.name, trials)
    if form == "csv":
        return configs_as_csv(trials)
    if form == "toml":
        return configs_as_toml(folder.read_header(), trials)
    from kernelsearch._export.snippet import configs_as_python

    kernels = [folder.read_header().kernel(trial.config) for trial in trials]
    return configs_as_python(folder, folder.read_task(), trials, kernels)


def _write_model(folder: "StudyFolder", trial: "Trial", form: str, output: Path) -> None:
    from kernelsearch._model.file import write_model
    from kernelsearch._studies.exporting import model_of

    task = folder.read_task()
    if form == "model":
        write_model(output, model_of(folder, task, trial.config))
    else:
        with needing_extra("onnx", "--format onnx"):
            from kernelsearch._export.onnx_file import write_onnx
        n_agreeing, n_rows = write_onnx(
            output, model_of(folder, task, trial.config), task.dataset.X
        )
        note(f"onnxruntime agrees with the model on {n_agreeing:,} of {n_rows:,} rows.")
    note(f"Wrote {output}: {trial.config}")
