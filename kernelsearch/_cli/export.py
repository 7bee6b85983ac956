"""kernelsearch export"""

from pathlib import Path

import click

from kernelsearch._cli.options import OUTPUT
from kernelsearch._errors import KernelSearchError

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
    type=click.Choice([*_SUFFIXES, "predictions"], case_sensitive=False),
    help="Configs, the model, or its out-of-fold predictions as CSV.  "
    "[default: what the output's suffix implies, else json]",
)
@click.option(
    "--top",
    type=click.IntRange(min=1),
    metavar="N",
    help="How many configs.  [default: 5 as json or csv, else the model's]",
)
@click.option("--per-family", is_flag=True, help="Each family's first config.")
@click.option(
    "--select",
    type=click.Choice(["best", "smoothest", "ensemble"], case_sensitive=False),
    help="Order by score, or by bend among the trials within one standard error of the best, "
    "or take an ensemble's members.  [default: the study's choice]",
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
    """Write a study's best configs, its model, or its out-of-fold predictions."""
    from kernelsearch._cli.exporting import configs_as, export_model, export_predictions
    from kernelsearch._cli.output import check_output, deliver
    from kernelsearch._record.catalogue import find_study
    from kernelsearch._record.study_file import allow_imports_from

    allow_imports_from(Path.cwd())
    implied = {suffix: name for name, suffix in _SUFFIXES.items()}
    form = form or implied.get(output.suffix.lower() if output else "", "json")
    if form in ("model", "onnx", "predictions") and (per_family or top not in (None, 1)):
        raise KernelSearchError(
            f"--format {form} is for one model, which --select chooses. "
            "Leave out --top and --per-family."
        )
    if select == "ensemble" and (per_family or top):
        raise KernelSearchError("An ensemble picks its members. Leave out --top and --per-family.")

    folder = find_study(study)
    settings = folder.read_header().settings
    check_output(output, [settings.dataset, settings.test])
    if form == "predictions":
        export_predictions(folder, select, output)
    elif form in ("model", "onnx"):
        export_model(folder, select, form, output or Path(folder.name + _SUFFIXES[form]))
    else:
        deliver(configs_as(form, folder, select, top, per_family=per_family), output)
