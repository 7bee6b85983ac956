"""kernelsearch predict"""

from pathlib import Path

import click

from kernelsearch._cli.messages import note
from kernelsearch._cli.options import EXISTING_FILE, OUTPUT


@click.command()
@click.argument("model")
@click.argument("file", type=EXISTING_FILE)
@click.option("--proba", is_flag=True, help="Add each class's calibrated probability.")
@click.option("-o", "--output", type=OUTPUT, help="[default: standard output]")
def command(model: str, file: Path, proba: bool, output: Path | None) -> None:
    """Label the rows of a file, as CSV.

    MODEL is a model file or a study's name. If FILE has the target column, the score is shown.
    """
    from kernelsearch._cli.output import check_output, deliver
    from kernelsearch._data.loading import new_target, read_rows
    from kernelsearch._data.target import Classes
    from kernelsearch._evaluation.metrics import find_metric, format_score
    from kernelsearch._export.spreadsheet import as_csv
    from kernelsearch._studies.exporting import find_model

    check_output(output, [model, file])
    parts = find_model(model)
    new = read_rows(file, parts.schema, parts.target)
    X, labels = new.X, new.labels
    predicted = parts.classifier.predict(X)
    header, columns = ["prediction"], [parts.labels[predicted].tolist()]
    if proba:
        header += [f"probability_{label}" for label in parts.labels]
        columns += parts.probabilities(X).T.tolist()
    deliver(as_csv(header, zip(*columns, strict=True)), output)

    if labels is not None and any(labels):
        rows, y = new_target(
            labels, Classes(parts.target, predicted, tuple(map(str, parts.labels)))
        )
        scores = ", ".join(
            f"{metric.name} {format_score(metric, metric.score(y.values, predicted[rows]))}"
            for metric in map(find_metric, ("accuracy", "balanced_accuracy"))
        )
        note(f"Scores on the labelled rows ({len(rows):,}): {scores}.")
