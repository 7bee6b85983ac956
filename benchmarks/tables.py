"""Markdown tables, printed a row at a time."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import sem


def print_header(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    print_row(*columns)
    print_row("---", *["---:"] * (len(columns) - 1))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def mean_and_error(values: ArrayLike, digits: int) -> str:
    """Return the mean with its sign, and its standard error if there are several values."""
    values = np.asarray(values)
    error = f" ± {sem(values):.{digits}f}" if len(values) > 1 else ""
    return f"{values.mean():+z.{digits}f}{error}"
