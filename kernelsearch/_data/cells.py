"""What a cell means: a gap, a number, a category or a label."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# A column: a NumPy array of numbers or objects, or a pandas array of texts, which is far smaller.
Cells = Any

GAPS = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "<na>"})

SYMBOL = re.compile(r"\s*([%$€£¥₹])\s*")

_PLAIN = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_ZERO_FRACTION = re.compile(r"([+-]?\d+)\.0+")
# A number by its decimal mark. Thousands may be set off by the other mark, a space or '.
_SPELLINGS = {
    mark: re.compile(
        rf"[+-]?([1-9]\d{{0,2}}([{other} '’]\d{{3}})+|\d+|(?=[{mark}]\d))"
        rf"([{mark}]\d*)?([eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_ACCOUNTANTS_MINUS = re.compile(r"\(([\d.,]+)\)|([\d.,]+)-")
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)


def text_of(cell: Any) -> str:
    """Return a cell as typed, without outer spaces: '' if missing, '3' for the float 3.0."""
    if isinstance(cell, bytes):
        cell = cell.decode(errors="backslashreplace")
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell.strip())
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, float | np.floating) and cell.is_integer() and abs(float(cell)) < 1e16:
        return str(int(cell))
    return str(cell)


def category_of(cell: Any) -> str | None:
    """Return the category string of a cell, or None for a gap.

    It is the cell's text in Unicode form NFC, without outer spaces. A whole number loses its
    zero fraction (3, 3.0 and '3.0' are '3'), booleans are 'True' and 'False', and ``GAPS``, in
    any letter case, are gaps. Any other string is its own category.
    """
    text = text_of(cell)
    if text.lower() in GAPS:
        return None
    whole = _ZERO_FRACTION.fullmatch(text)
    return whole[1] if whole else text


def label_of(cell: Any) -> str | None:
    """Return the label as typed, or None for a gap. Unlike a category, 'NA' is a label."""
    text = text_of(cell)
    return None if text in ("", "?") else text


def number_of(text: str, decimal: str = ".") -> float | None:
    """Return the number that ``text`` spells, if any; ``decimal`` settles the likes of 1,234."""
    if _PLAIN.fullmatch(text) and decimal == ".":
        return float(text)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    if negative := _ACCOUNTANTS_MINUS.fullmatch(text):
        text = f"-{negative[1] or negative[2]}"
    for mark in (decimal, *_SPELLINGS):
        if _SPELLINGS[mark].fullmatch(text):
            return float(re.sub(rf"[^\deE+\-{mark}]", "", text).replace(",", "."))
    return float(text) if _INFINITY.fullmatch(text) else None


def loose_key(text: str) -> float | str:
    """Return what the spellings of one value share, such as '01' and '1', or 'Red' and 'red'."""
    number = number_of(text)
    if number is not None:
        return number
    return " ".join(unicodedata.normalize("NFKC", text).casefold().rstrip(".").split())


def decimal_mark(texts: Iterable[str]) -> str | None:
    """Return the decimal mark of most of the numbers that can be read in only one way."""
    lead = 0
    for text in texts:
        plain = SYMBOL.sub("", unicodedata.normalize("NFKC", text)).lstrip("−")
        lead += bool(_SPELLINGS["."].fullmatch(plain)) - bool(_SPELLINGS[","].fullmatch(plain))
    return None if lead == 0 else "." if lead > 0 else ","


def factorize(
    cells: Cells, rule: Callable[[Any], str | None] = category_of
) -> tuple[NDArray[np.intp], list[str]]:
    """Return each cell's index (-1 for a gap) in the sorted strings that ``rule`` gives."""
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError:  # Lists and dictionaries have no hash.
        codes, distinct = pd.factorize(np.array([text_of(cell) for cell in cells], dtype=object))
    texts = [rule(cell) for cell in np.asarray(distinct)]
    kept = sorted({text for text in texts if text is not None})
    position: dict[str | None, int] = {text: index for index, text in enumerate(kept)}
    return np.array([position.get(text, -1) for text in [*texts, None]], np.intp)[codes], kept


def holds_numbers(cells: Cells) -> bool:
    """Tell whether the cells are stored as numbers, whatever a text among them may spell."""
    return cells.dtype.kind in "biuf"


def examples(texts: Iterable[str]) -> str:
    """Return the first few distinct texts, quoted for a message."""
    distinct = list(dict.fromkeys(texts))
    return ", ".join(repr(text[:40]) for text in distinct[:5]) + (
        " and more" if distinct[5:] else ""
    )
