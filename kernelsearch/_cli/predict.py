"""kernelsearch predict"""

from pathlib import Path
from typing import Any

import click

from kernelsearch._cli.options import EXISTING_FILE, OUTPUT, several


@click.command()
@click.argument("model")
@click.argument("file", type=EXISTING_FILE)
@click.option("--proba", is_flag=True, help="Add each class's calibrated probability.")
@click.option(
    "--interval",
    type=float,
    metavar="LEVEL",
    help="In regression, add a low and a high that hold this share of values, such as 0.9.",
)
@several("--keep", "COLUMNS", "Copy these columns of FILE, such as an ID.")
@click.option("--sheet", metavar="NAME", help="The workbook's sheet.  [default: detected]")
@click.option(
    "--header-row",
    type=click.IntRange(min=1),
    metavar="N",
    help="The row that names the columns.  [default: detected]",
)
@click.option("--transpose", is_flag=True, help="Each column of FILE is one example.")
@click.option("-o", "--output", type=OUTPUT, help="[default: standard output]")
def command(
    model: str,
    file: Path,
    proba: bool,
    interval: float | None,
    keep: str | None,
    output: Path | None,
    **place: Any,
) -> None:
    """Predict the rows of a file, as CSV.

    MODEL is a model file or a study's name. If FILE has the target column, the score is shown.
    """
    from kernelsearch._cli.output import check_output
    from kernelsearch._cli.predicting import answers_for, predict_rows
    from kernelsearch._data.loading import read_rows
    from kernelsearch._engine.stored import find_model
    from kernelsearch._record.study_file import allow_imports_from

    allow_imports_from(Path.cwd())  # A study that lost its model needs its kernels to fit it.
    check_output(output, [model, file])
    found = find_model(model)
    answers = answers_for(found, proba, interval)
    kept = [name.strip() for name in (keep or "").split(",") if name.strip()]
    new = read_rows(file, found.schema, found.target, keep=kept, **place)
    predict_rows(found, new, answers, output)
