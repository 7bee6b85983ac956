"""Weka's ARFF format, dense or sparse."""

import re
from collections.abc import Iterator

from kernelsearch._data.limits import check_shape
from kernelsearch._data.table import Table, columns_of, unique_names
from kernelsearch._errors import KernelSearchError, warn

# The values that a nominal attribute may take, in order, or else the name of a type.
Kind = dict[str, None] | str

_QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
_WORD = r"(?:[^\s,{}%]|%(?=[,}]|$))++"  # The sign in 10% starts no comment.
_GAP = r"^(?=,)|(?<=,)(?=\s*(?:,|$))"
_TOKEN = re.compile(rf"%.*|{_QUOTED}|{_WORD}|[{{}}]|{_GAP}")
_TYPE = r"\{.*\}|numeric|real|integer|string|date"
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*({_TYPE})", re.IGNORECASE)
# MEKA marks the first n attributes as labels with -C n, and the last with -C -n.
_LABELS = re.compile(r"(?i:@relation)[^:]*:(?:.*\s)?-C\s+(-?\d+)")
_OTHER_HEADING = re.compile(r"[%#]|@(relation|input|output)|$", re.IGNORECASE)
_NUMERIC = ("numeric", "real", "integer")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def read_arff(text: str) -> Table:
    lines = enumerate((line[0].strip() for line in re.finditer(r".*\n|.+", text)), start=1)
    names, kinds, n_labels = [], list[Kind](), 0
    for number, line in lines:
        if declared := _ATTRIBUTE.match(line):
            names.append(_unquoted(declared[1]))
            values = [_unquoted(t) for t in _tokens(declared[2]) if t not in ("{", "}")]
            kinds.append(dict.fromkeys(values) if "{" in declared[2] else declared[2].lower())
        elif labels := _LABELS.match(line):
            n_labels = int(labels[1])
        elif names and line.lower().startswith("@data"):
            break
        elif not _OTHER_HEADING.match(line):
            reason = "is no numeric, nominal, string or date attribute, nor @data after one"
            raise _invalid(number, f"{line[:60]!r} {reason}")
    check_shape(sum(1 for _ in re.finditer(r"\n[ \t]*[^\s%#@]", text)), len(names))
    names = unique_names(names)
    columns = {
        name: cells.astype(float) if kind in _NUMERIC else cells
        for name, kind, cells in zip(names, kinds, columns_of(_rows(lines, kinds)), strict=False)
    }
    nominal = (name for name, kind in zip(names, kinds, strict=True) if isinstance(kind, dict))
    outcomes = names[n_labels:] if n_labels < 0 else names[:n_labels]
    return Table(columns, frozenset(nominal), frozenset(outcomes))


def _rows(lines: Iterator[tuple[int, str]], kinds: list[Kind]) -> Iterator[list[str | None]]:
    zeros = [next(iter(kind), "") if isinstance(kind, dict) else "0" for kind in kinds]
    has_weights = False
    for number, line in lines:
        if not any(tokens := _tokens(line)):
            continue
        if len(tokens) > 3 and tokens[-3] == "{":
            tokens, has_weights = tokens[:-3], True
        try:
            cells = _spelt_out(tokens, zeros) if tokens[0] == "{" else tokens
            if len(cells) < len(kinds) or any(cells[len(kinds) :]):
                raise ValueError(f"it has {len(cells)} values for {len(kinds)} attributes")
            yield list(map(_value, cells, kinds))
        except ValueError as error:
            raise _invalid(number, str(error)) from error
    if has_weights:
        warn("The rows' weights, in braces, are not read. Put them in a column for --weights.")


def _spelt_out(tokens: list[str], zeros: list[str]) -> list[str]:
    *pairs, end = filter(None, tokens)
    stated = dict(zip(map(int, pairs[1::2]), pairs[2::2], strict=False))
    if end != "}" or len(pairs) % 2 == 0 or not all(0 <= j < len(zeros) for j in stated):
        raise ValueError(f"a sparse row holds pairs of an index below {len(zeros)} and a value")
    return [stated.get(j, zero) for j, zero in enumerate(zeros)]


def _value(token: str, kind: Kind) -> str | None:
    if token in ("?", ""):
        return None
    value = _unquoted(token)
    if isinstance(kind, dict) and value not in kind:
        raise ValueError(f"its attribute does not declare {value[:40]!r}")
    if kind in _NUMERIC:
        float(value)
    return value


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if not token.startswith("%")]


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[0] != token[-1]:
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _invalid(line: int, reason: str) -> KernelSearchError:
    return KernelSearchError(f"Line {line} is not valid ARFF: {reason}. Mend it.")
