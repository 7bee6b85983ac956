"""Guessing what a column is: numbers, categories, or something to leave out."""

import re

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.cells import Cells, examples, factorize, holds_numbers, loose_key
from kernelsearch._data.numerals import settle_notation, to_numbers
from kernelsearch._data.schema import Column
from kernelsearch._data.table import ROW_NAMES
from kernelsearch._errors import KernelSearchError, phrase, warn

_MANY_VALUES = 20
_ID_NAME = re.compile(
    r"(.* )?(id|uuid|guid|identifier)|id .*|(row|user|patient|sample|customer)id"
    r"|(account|case|customer|order|patient|record|row|sample|serial) (code )?(code|no|nr|number)"
)
_ROW_NAME = re.compile(rf"index|idx|no|nr|row|rownames|unnamed 0|{ROW_NAMES.replace('_', ' ')}|")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\w+, )?(\d{{4}}([-/.])\d\d?\3\d\d?|\d\d?([-/.])\d\d?\4(\d\d){{1,2}}|\d{{4}}-(0\d|1[0-2])"
    rf"|(\d\d?\w*\.?[ -])?{_MONTH}[ -](\d\d?\w*,? )?\d{{2,4}})([T ,]+\d\d?:.*)?|\d\d?:\d\d:\d\d.*",
    re.IGNORECASE,
)
# Dates of our decades, as spreadsheet day numbers, as the likes of 20240131, and as Unix times.
_DATE_RANGES = ((36_526, 51_136), (19_000_101, 20_991_231), (1e9, 2.2e9))
_WITH_UNIT = re.compile(r"-?[$€£¥] ?[-\d.,]+|[-\d.,]+ ?[^\d\s.,]{1,5}")


def numeric_column(name: str, cells: Cells, decimal: str) -> Column:
    column = Column(name, None, *settle_notation(cells, decimal))
    if np.isnan(to_numbers(cells, column.decimal, column.symbol)[0]).all():
        raise KernelSearchError(f"Column {name!r} holds no number, so it cannot be numeric.")
    return column


def categorical_column(name: str, cells: Cells) -> Column:
    categories = factorize(cells)[1]
    warn_of_spellings(f"Column {name!r} has categories", categories)
    return Column(name, tuple(categories))


def guess_column(
    name: str, cells: Cells, decimal: str, *, nominal: bool, keep_numbers: bool
) -> Column | str:
    """Return the column, or the reason to leave it out."""
    if nominal:
        return _reason_against_text(name, cells) or categorical_column(name, cells)
    if keep_numbers and holds_numbers(cells):
        return Column(name)
    numeric = Column(name, None, *settle_notation(cells, decimal))
    values, words = to_numbers(cells, numeric.decimal, numeric.symbol)
    if keep_numbers and not words:
        return numeric
    numbers = values[~np.isnan(values)]
    few_words = len(words) <= max(2, len(numbers) / 9) and len(words) < len(numbers)
    # However often "unknown" occurs, it does not make categories of many measurements.
    placeholders = len(set(words)) <= 3 and len(np.unique(numbers)) > _MANY_VALUES
    if not words or few_words or placeholders:
        if reason := reason_against_numbers(name, numbers):
            return reason
        _warn_of_dates(name, numbers)
        return numeric
    reason = _reason_against_text(name, cells)
    if len(numbers) >= len(words):
        remedy = phrase(command="pass it to --numeric", python="use pandas.to_numeric")
        warn(
            f"Column {name!r} mixes numbers with words ({examples(words)}), and is not read as "
            f"numeric. To read the words as gaps, {remedy}."
        )
        reason = reason and "numbers and words"
    elif len(set(words)) > _MANY_VALUES / 2 and all(map(_WITH_UNIT.fullmatch, words)):
        warn(
            f"Column {name!r} seems to hold numbers with units ({examples(words)}), and is not "
            "read as numeric. Remove the units from its cells."
        )
        reason = reason and "numbers with units"
    return reason or categorical_column(name, cells)


def looks_like_id(name: str, cells: Cells) -> bool:
    values, words = to_numbers(cells)
    if words:
        return _reason_against_text(name, cells) == "ID" or is_id_name(name)
    return reason_against_numbers(name, values[~np.isnan(values)]) == "ID" or is_id_name(name)


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(_words(name)))


def is_time_name(name: str) -> bool:
    return not {"date", "datetime", "time", "timestamp"}.isdisjoint(_words(name).split())


def warn_of_spellings(subject: str, texts: list[str]) -> None:
    spellings: dict[float | str, list[str]] = {}
    for text in texts:
        spellings.setdefault(loose_key(text), []).append(text)
    if alike := [text for group in spellings.values() if len(group) > 1 for text in group]:
        warn(
            f"{subject} that differ only by letter case or spelling: {examples(alike)}. "
            "They stay apart; if they mean the same, spell them alike."
        )


def _warn_of_dates(name: str, numbers: NDArray[np.float64]) -> None:
    in_range = any(low <= numbers.min() and numbers.max() <= high for low, high in _DATE_RANGES)
    if in_range and not (numbers % 1).any():
        remedy = phrase(
            command="Pass it to --time or --drop if they are, or to --numeric if not.",
            python="If they are, pass it as time, or leave it out.",
        )
        warn(
            f"Column {name!r} is read as numbers, but they could be dates ({numbers[0]:.0f}, ...). "
            f"{remedy}"
        )


def reason_against_numbers(name: str, numbers: NDArray[np.float64]) -> str | None:
    distinct = np.unique(numbers)
    if len(distinct) < 2:
        return "constant" if len(distinct) else "empty"
    if not np.isfinite(distinct).all():
        return None
    # Spreadsheet day numbers, 20240131 and Unix times are all this large.
    if distinct[0] > 10_000 and {"date", "datetime", "timestamp"} & set(_words(name).split()):
        return "date"
    if (distinct % 1).any():
        return None
    # Distinct whole numbers may well be prices; only a counter leaves (almost) no value out.
    span = distinct[-1] - distinct[0] + 1
    in_order = np.array_equal(distinct, numbers) and span <= 1.1 * len(numbers)
    shuffled = distinct[0] in (0, 1) and span == len(distinct) == len(numbers)
    is_counter = len(numbers) >= 10 and (in_order or shuffled)
    return "ID" if is_counter or is_named_id(name, len(distinct), len(numbers)) else None


def _reason_against_text(name: str, cells: Cells) -> str | None:
    codes, texts = factorize(cells)
    filled = int((codes >= 0).sum())
    if not texts:
        return "empty"
    if len(texts) == 1 and filled == len(cells):  # With gaps, it is a tick box.
        return "constant"
    sample = texts[:: len(texts) // 200 + 1]
    if sum(bool(_DATE.fullmatch(text)) for text in sample) >= 0.8 * len(sample):
        return "date"
    if is_named_id(name, len(texts), filled):
        return "ID"
    is_prose = np.mean([len(text.split()) for text in sample]) >= 3
    if len(texts) > max(_MANY_VALUES, filled / 2) or len(texts) == filled >= 10:
        return "free text" if is_prose else "ID"
    return None


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def is_named_id(name: str, distinct: int, filled: int) -> bool:
    words = _words(name)
    if _ROW_NAME.fullmatch(words):
        return distinct == filled
    # With a few values, as in shop_id, it is a property that new rows share.
    many = distinct >= min(_MANY_VALUES, filled / 2)
    return words == "id" or (many and is_id_name(name))
