"""A column of numbers or dates as an order in time."""

import re
import warnings

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelsearch._data.cells import Cells, category_of, examples, factorize
from kernelsearch._data.numerals import settle_notation, to_numbers
from kernelsearch._data.row_facts import refuse_gaps
from kernelsearch._errors import KernelSearchError

_YEAR_LAST = re.compile(r"^(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b")
_MONTH_FIRST, _DAY_FIRST = r"\1/\3/\4", r"\3/\1/\4"
_REMEDY = "Write dates as 2024-01-31, or times as numbers."


def time_ranks(name: str, cells: Cells, decimal: str = ".") -> NDArray[np.intp]:
    """Return each row's rank in time, from 0. Rows of the same moment share one."""
    ranks, *others = possible_ranks(name, cells, decimal)
    if others and not np.array_equal(ranks, others[0]):
        raise KernelSearchError(
            f"The dates in {name!r} could have the day or the month first "
            f"({examples(factorize(cells)[1])}), and their order depends on which. {_REMEDY}"
        )
    if not ranks.any():
        raise KernelSearchError(f"All rows have the same time in {name!r}, so none comes first.")
    return ranks


def possible_ranks(name: str, cells: Cells, decimal: str = ".") -> list[NDArray[np.intp]]:
    """Return the ranks under each reading that fits all the cells. None fitting is an error."""
    if cells.dtype.kind in "Mm":
        refuse_gaps("time", name, pd.isna(cells))
        return [pd.factorize(cells, sort=True)[0]]
    if not to_numbers(cells[:100])[1]:
        numbers, words = to_numbers(cells, *settle_notation(cells, decimal))
        if not words:
            refuse_gaps("time", name, np.isnan(numbers))
            return [pd.factorize(numbers, sort=True)[0]]
    codes, texts = factorize(cells, category_of)
    refuse_gaps("time", name, codes < 0)
    readings = [_moments(spelt) for spelt in _with_month_first(name, texts)]
    if unread := [text for text, gap in zip(texts, readings[0].isna(), strict=True) if gap]:
        raise KernelSearchError(
            f"The times in {name!r} must be all numbers or all dates, unlike {examples(unread)}. "
            f"{_REMEDY}"
        )
    return [pd.factorize(moments, sort=True)[0][codes] for moments in readings]


def _with_month_first(name: str, texts: list[str]) -> list[list[str]]:
    """Respell the likes of 01.02.2024 as month/day/year, in each way that the column allows."""
    dates = [match for match in map(_YEAR_LAST.match, texts) if match]
    if not dates:
        return [texts]
    day_first = next((date[0] for date in dates if int(date[1]) > 12), None)
    month_first = next((date[0] for date in dates if int(date[3]) > 12), None)
    if day_first and month_first:
        raise KernelSearchError(
            f"The dates in {name!r} have the day first in {day_first!r}, but the month first in "
            f"{month_first!r}. {_REMEDY}"
        )
    orders = [_MONTH_FIRST] * (not day_first) + [_DAY_FIRST] * (not month_first)
    return [[_YEAR_LAST.sub(order, text) for text in texts] for order in orders]


def _moments(texts: list[str]) -> pd.Series:
    """Return the moment that each text spells, or NaT."""
    # pandas would take a word such as 'May' or 'now' for a date, and a bare number for a year.
    spelt = pd.Series([text if re.search(r"\d\D|\D\d", text) else None for text in texts])
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        # One format for all is many times as quick as finding each text's own.
        moments = pd.to_datetime(spelt, utc=True, errors="coerce")
        if moments.isna().any():
            moments = pd.to_datetime(spelt, utc=True, errors="coerce", format="mixed")
    return moments
