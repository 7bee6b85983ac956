"""A column of cells as numbers, and the notation that it is written in.

Training settles a column's notation from all its cells. From then on each cell is read alone.
"""

import re
from collections.abc import Iterable
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kernelsearch._data.cells import (
    GAPS,
    SYMBOL,
    Cells,
    decimal_mark,
    examples,
    factorize,
    holds_numbers,
    number_of,
    text_of,
)
from kernelsearch._errors import warn

_EITHER_MARK = r"^\D{0,3}[1-9]\d{0,2}[.,]\d{3}\D{0,3}$"
_PLAIN = r"^[+-]?[0-9]+(\.[0-9]*)?([eE][+-]?[0-9]+)?$"
_TRUTH = {"true": 1.0, "false": 0.0}
_SAMPLE_CELLS = 20_000
_REMEDY = "If that is wrong, save the numbers with a decimal point and no thousands mark."
# As a decimal mark: both the point and the comma are one, and neither sets off thousands.
_BOTH_MARKS = ".,"


def to_numbers(
    cells: Cells, decimal: str | None = None, symbol: str | None = None
) -> tuple[NDArray[np.float64], list[str]]:
    """Return the cells as floats, and the words among them, which become NaN like gaps.

    ``decimal`` settles the likes of 1,234. ``symbol`` is the currency or percent sign that a
    number may have, and None allows any.
    """
    if holds_numbers(cells):
        return cells.astype(np.float64), []
    values = _plain_numbers(cells, decimal)
    rest = np.isnan(values)
    if not rest.any():
        return values, []
    codes, texts = factorize(cells[rest], text_of)
    numbers = [_spelt_number(text, decimal or ".", symbol) for text in texts]
    values[rest] = np.array([*numbers, None], dtype=np.float64)[codes]
    is_word = [n is None and not _is_gap(t) for n, t in zip(numbers, texts, strict=True)]
    word_codes = codes[np.array([*is_word, False])[codes]]
    return values, np.array(texts, dtype=object)[word_codes].tolist()


def settle_notation(cells: Cells, table_mark: str) -> tuple[str | None, str | None]:
    """Return a column's decimal mark and its sign. Each is None where the cells call for none.

    The sign is the one that all the numbers share, or '' if they differ, which makes a number
    with a sign a word.
    """
    if holds_numbers(cells):
        return None, None
    typed = _texts(cells)
    if table_mark == "." and not _has(typed, ",，%$€£¥₹"):
        return None, None
    texts = sorted(pc.unique(typed).drop_null().to_pylist())
    decimal = decimal_mark(texts[:: len(texts) // 1000 + 1]) or table_mark
    symbols = {"".join(SYMBOL.findall(text)) for text in texts if re.search(r"\d", text)}
    if symbols <= {""}:
        return decimal, None
    return decimal, symbols.pop() if len(symbols) == 1 else ""


def table_decimal_mark(columns: Iterable[Cells], likely: str) -> str:
    """Return the decimal mark of a table's cells, with a warning if ``likely`` has to decide."""
    typed = [cells for cells in columns if not holds_numbers(cells)]
    step = sum(map(len, typed)) // _SAMPLE_CELLS + 1
    samples = (np.asarray(cells[::step]) for cells in typed)
    texts = [cell.strip() for cells in samples for cell in cells if isinstance(cell, str)]
    texts = [SYMBOL.sub("", text) for text in texts if not text.isalnum()]
    if mark := decimal_mark(texts):
        return mark
    unclear = [text for text in texts if re.match(_EITHER_MARK, text) and number_of(text)]
    if commas := [text for text in unclear if "," in text]:
        warn(f"{_reading(commas, likely)} {_REMEDY}")
        return likely
    if unclear and likely == ",":
        warn(f"{_reading(unclear, '.')} {_REMEDY}")
    return "."


def mark_for_new_cells(name: str, cells: Cells, settled: str | None, likely: str) -> str | None:
    """Return the decimal mark for a column's new cells, and warn if it is in doubt.

    The other cells may raise the doubt, but never change the mark.
    """
    if holds_numbers(cells):
        return settled
    typed = _texts(cells)
    if settled != "," and not _has(typed, ","):
        return settled
    # Training saw no comma, so a point is a decimal point, and a comma is what the format suggests.
    mark = settled or (_BOTH_MARKS if likely == "," else ".")
    unclear = typed.filter(pc.match_substring_regex(typed, _EITHER_MARK))[:1000].to_pylist()
    shown = decimal_mark(typed.drop_null()[:1000].to_pylist())
    if settled is None:
        doubted = [text for text in unclear if "," in text and shown != likely]
        doubted = doubted or [text for text in unclear if "." in text and shown == ","]
    else:
        doubted = unclear if shown not in (None, settled) else []
    if doubted := [text for text in doubted if number_of(SYMBOL.sub("", text))]:
        warn(f"Column {name!r}: {_reading(doubted, mark)} {_REMEDY}")
    return mark


def _reading(texts: list[str], decimal: str) -> str:
    """Say how the mark in the first of the texts is read."""
    mark, noun = (",", "comma") if "," in texts[0] else (".", "point")
    meaning = f"decimal {noun}" if mark in decimal else "thousands mark"
    return f"The {noun} in {examples(t for t in texts if mark in t)} is read as a {meaning}."


def _texts(cells: Cells) -> pa.Array:
    """Return the cells that are texts, without outer spaces, and null for the others."""
    if not _holds_texts(cells):
        cells = [cell if isinstance(cell, str) else None for cell in np.asarray(cells)]
    texts = pc.utf8_trim_whitespace(pa.array(cells, pa.large_string(), from_pandas=True))
    return texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts


def _holds_texts(cells: Cells) -> bool:
    return isinstance(cells.dtype, pd.StringDtype) or pd.api.types.infer_dtype(cells) == "string"


def _has(texts: pa.Array, characters: str) -> bool:
    """Search the buffer in which ``_texts`` left all the texts end to end, which is quick."""
    joined = bytes(texts.buffers()[2] or b"")
    return any(character.encode() in joined for character in characters)


def _plain_numbers(cells: Cells, decimal: str | None) -> NDArray[np.float64]:
    """Read what needs no thought, which is quick, and leave NaN for the rest."""
    if not _holds_texts(cells):
        stored = float | np.floating | Decimal
        return np.array([c if isinstance(c, stored) else np.nan for c in np.asarray(cells)], float)
    texts = _texts(cells)
    if decimal == ",":
        texts = pc.replace_substring(pc.replace_substring(texts, ".", "_"), ",", ".")
    try:
        numbers = texts.cast(pa.float64())
    except pa.ArrowInvalid:
        plain = pc.if_else(pc.match_substring_regex(texts, _PLAIN), texts, None)
        numbers = plain.cast(pa.float64())
    return np.array(numbers.to_numpy(zero_copy_only=False))


def _spelt_number(text: str, decimal: str, symbol: str | None) -> float | None:
    if text.lower() in _TRUTH:
        return _TRUTH[text.lower()]
    sign = "".join(SYMBOL.findall(text))
    if sign and symbol not in (None, sign):
        return None
    bare = SYMBOL.sub("", text)
    if decimal == _BOTH_MARKS:
        decimal = "," if "," in bare else "."
    number = number_of(bare, decimal)
    return number / 100 if number is not None and sign == "%" else number


def _is_gap(text: str) -> bool:
    return text.lower() in GAPS or text.lower() == "-nan"  # As C's printf writes it.
