"""The options that ``optimize`` and ``sweep`` share.

Values stay as typed, and are None if not given: the settings parse them and hold the defaults.
Help must not load the registries, so it leaves their names to the command ``kernels``.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)

as_json = click.option("--json", "as_json", is_flag=True, help="Print only the results, as JSON.")


def value(flag: str, metavar: str, help: str) -> Decorator:
    return click.option(flag, flag[2:].replace("-", "_"), metavar=metavar, help=help)


def several(flag: str, metavar: str, help: str) -> Decorator:
    """An option that takes a list with commas, and may also be repeated."""
    return click.option(
        flag,
        flag[2:],
        metavar=metavar,
        help=help,
        multiple=True,
        callback=lambda context, option, given: ",".join(given) if given else None,
    )


def switch(name: str, help: str) -> Decorator:
    return click.option(f"--{name}/--no-{name}", default=None, help=help)


def study_options(*own: Decorator) -> Decorator:
    """Return the shared options, with a command's ``own`` after those on the data."""
    options = (
        click.argument(
            "file",
            metavar="[STUDY.toml]",
            required=False,
            type=click.Path(dir_okay=False, path_type=Path),
        ),
        value("--dataset", "NAME_OR_FILE", "A named set (see 'datasets') or a table's file."),
        value("--study", "NAME", "The study's name.  [default: the data set's]"),
        value(
            "--target", "COLUMN", "By name or position.  [default: class, label, target or last]"
        ),
        several("--drop", "COLUMNS", "Leave these columns out."),
        several("--categorical", "COLUMNS", "Read these columns as categories."),
        several("--numeric", "COLUMNS", "Read these columns as numbers."),
        value("--groups", "COLUMN", "Rows that share a value stay in one fold."),
        value("--time", "COLUMN", "Each fold trains on the past, and is scored on what follows."),
        value("--fold-column", "COLUMN", "Your own folds. Rows with -1 only train."),
        value("--weights", "COLUMN", "How much each row counts, in training and in scores."),
        value(
            "--task", "classification|regression", "[default: regression for a continuous target]"
        ),
        switch("header", "Whether the file has a header.  [default: detected]"),
        value("--sheet", "NAME", "The workbook's sheet."),
        value("--header-row", "N", "The row that names the columns, counted from 1."),
        click.option("--transpose", is_flag=True, default=None, help="Each sample is a column."),
        value(
            "--preset",
            "classic|best",
            "best changes the defaults to more scalings, geometries and learners, an ensemble, and "
            "cells on large data.  [default: classic, and best to optimize a regression]",
        ),
        several(
            "--kernels", "A,B", "Families (see 'kernels') or module:attribute.  [default: all]"
        ),
        *own,
        several("--geometry", "A,B", "Learnt after scaling (see 'kernels').  [default: plain]"),
        several("--learners", "A,B", "See 'kernels'.  [default: svc, or svr and ridge]"),
        value("--cell-size", "ROWS", "Fit a machine in each region of about this many rows."),
        value(
            "--metric",
            "NAME",
            "Such as roc_auc or rmse (see 'kernels').  [default: accuracy, or r2]",
        ),
        value("--positive", "LABEL", "The class that f1 or a threshold means.  [default: rarer]"),
        value("--class-weight", "balanced|no=1,yes=5", "How much each class counts in training."),
        value(
            "--threshold",
            "recall=0.9|precision=0.8|best|0.3",
            "Where a two-class model says yes: at a goal, the metric's best, or a probability.",
        ),
        value("--folds", "K", "Cross-validation folds.  [default: 5]"),
        value("--repeats", "N", "Repeats of the cross-validation.  [default: 1]"),
        value("--seed", "N", "Seed of the folds and the search.  [default: 0]"),
        value("--test", "FILE", "Labelled rows on which the final model is scored once."),
        value("--select", "best|smoothest|ensemble", "What becomes the model.  [default: best]"),
        switch(
            "baselines",
            "Score an untuned linear model, forest and boosting.  [default: on, but off in sweep]",
        ),
        value(
            "--solver", "fast|sklearn", "The compiled solver, or scikit-learn's.  [default: fast]"
        ),
        value("--timeout", "SECONDS", "Stop after this long, with the results so far."),
        value("--jobs", "N", "Threads.  [default: all cores]"),
        value("--memory", "SIZE", "Such as 2GB.  [default: a quarter of the machine's, up to 8GB]"),
        value("--scheduler", "ADDRESS", "Compute on this Dask cluster."),
        value(
            "--tracking-uri", "URI", "MLflow's store.  [default: MLFLOW_TRACKING_URI or mlflow.db]"
        ),
        value(
            "--experiment",
            "NAME",
            "MLflow's experiment.  [default: MLFLOW_EXPERIMENT_NAME or the data set's name]",
        ),
        switch("tracking", "Log to MLflow.  [default: on]"),
        as_json,
    )

    def decorate(function: Any) -> Any:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate
