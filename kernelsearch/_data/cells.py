"""What a cell means: a gap, a number, a category or a label."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelsearch._errors import warn

GAPS = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "<na>"})

_COMMON_GAPS = GAPS | {gap.upper() for gap in GAPS} | {None}
_ZERO_FRACTION = re.compile(r"([+-]?\d+)\.0+")
# A number by its decimal mark. Thousands may be set off by the other mark, a space or '.
_SPELLINGS = {
    mark: re.compile(
        rf"[+-]?([1-9]\d{{0,2}}([{other} '’]\d{{3}})+|\d+|(?=[{mark}]\d))"
        rf"([{mark}]\d*)?([eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_EITHER_MARK = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_SYMBOL = re.compile(r"\s*([%$€£¥₹])\s*")
_ACCOUNTANTS_MINUS = re.compile(r"\(([\d.,]+)\)|([\d.,]+)-")
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)


def text_of(cell: Any) -> str:
    """Return a cell as typed, without outer spaces: '' if missing, '3' for the float 3.0."""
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
        plain = unicodedata.normalize("NFKC", text).lstrip("−")
        lead += bool(_SPELLINGS["."].fullmatch(plain)) - bool(_SPELLINGS[","].fullmatch(plain))
    return None if lead == 0 else "." if lead > 0 else ","


def table_decimal_mark(texts: list[str], likely: str) -> str:
    """Return the decimal mark of a table's cells, with a warning if ``likely`` has to decide."""
    texts = [_SYMBOL.sub("", text) for text in texts]
    if mark := decimal_mark(texts):
        return mark
    unclear = list(filter(_EITHER_MARK.fullmatch, texts))
    if commas := [text for text in unclear if "," in text]:
        warn(
            f"The comma in {examples(commas)} is read as a "
            f"{'decimal' if likely == ',' else 'thousands'} mark. If that is wrong, save the "
            "numbers with a decimal point and no thousands mark."
        )
        return likely
    if unclear and likely == ",":
        warn(
            f"The point in {examples(unclear)} is read as a decimal point. If it sets off "
            "thousands, save the numbers without it."
        )
    return "."


def factorize(
    cells: NDArray[Any], rule: Callable[[Any], str | None] = category_of
) -> tuple[NDArray[np.intp], list[str]]:
    """Return each cell's index (-1 for a gap) in the sorted strings that ``rule`` gives."""
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError:  # Lists and dictionaries have no hash.
        codes, distinct = pd.factorize(np.array([text_of(cell) for cell in cells], dtype=object))
    texts = [rule(cell) for cell in distinct]
    kept = sorted({text for text in texts if text is not None})
    position: dict[str | None, int] = {text: index for index, text in enumerate(kept)}
    return np.array([position.get(text, -1) for text in [*texts, None]], np.intp)[codes], kept


def to_numbers(cells: NDArray[Any], decimal: str) -> tuple[NDArray[np.float64], list[str]]:
    """Return the cells as floats, and the words among them, which become NaN like gaps."""
    if cells.dtype != object:
        return cells.astype(np.float64), []
    with suppress(TypeError, ValueError, OverflowError):
        if pd.api.types.infer_dtype(cells) in ("floating", "integer", "mixed-integer-float"):
            return cells.astype(np.float64), []
        # The quick way, unless Python would misread the code 1_2, or 1.234 as thousands.
        plain = ["nan" if cell in _COMMON_GAPS else cell for cell in cells]
        joined = "".join(plain)
        if "_" not in joined and (decimal == "." or "." not in joined):
            return np.array([float(cell.replace(decimal, ".")) for cell in plain]), []
    codes, texts = factorize(cells, text_of)
    bare, divisor = _without_symbol(texts)
    decimal = decimal_mark(bare[:: len(bare) // 1000 + 1]) or decimal
    truth = {"true": 1.0, "false": 0.0}
    numbers = [truth.get(text.lower(), number_of(text, decimal)) for text in bare]
    is_word = [n is None and t.lower() not in GAPS for n, t in zip(numbers, texts, strict=True)]
    words = [texts[code] for code in codes[np.array([*is_word, False])[codes]]]
    return np.array([*numbers, None], dtype=np.float64)[codes] / divisor, words


def _without_symbol(texts: list[str]) -> tuple[list[str], int]:
    """Remove a currency or percent sign that all the numbers share, and return their divisor."""
    symbols = {"".join(_SYMBOL.findall(text)) for text in texts if re.search(r"\d", text)}
    if len(symbols) != 1 or symbols == {""}:
        return texts, 1
    return [_SYMBOL.sub("", text) for text in texts], 100 if symbols == {"%"} else 1


def examples(texts: Iterable[str]) -> str:
    """Return the first few distinct texts, quoted for a message."""
    distinct = list(dict.fromkeys(texts))
    return ", ".join(repr(text[:40]) for text in distinct[:5]) + (
        " and more" if distinct[5:] else ""
    )
