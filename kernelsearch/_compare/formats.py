"""A comparison as CSV, Markdown or LaTeX, in which every name stays plain text."""

import re
from collections.abc import Callable

from kernelsearch._compare.comparison import Comparison
from kernelsearch._console import printable
from kernelsearch._export.spreadsheet import as_csv

_MARKDOWN_SPECIALS = re.compile(r"[\\`*_\[\]<>|&~$#@]")
_LATEX_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        # After the end of a row, LaTeX would read these as an option of it.
        **{character: f"{{{character}}}" for character in "[]*"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def comparison_as_csv(comparison: Comparison) -> str:
    records = comparison.records
    return as_csv(list(records[0]), [list(record.values()) for record in records])


def comparison_as_markdown(comparison: Comparison) -> str:
    header, *rows = _escaped_table(comparison, _markdown)
    rule = ["---" if index < comparison.n_labels else "--:" for index in range(len(header))]
    table = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
    paragraphs = [_markdown(comparison.title), table, *map(_markdown, comparison.notes)]
    return "\n\n".join(paragraphs) + "\n"


def comparison_as_latex(comparison: Comparison) -> str:
    """Return a ``table`` that needs no package."""
    n_labels = comparison.n_labels
    header, *rows = _escaped_table(comparison, _latex)
    for row in rows:
        row[n_labels:] = (re.sub(r"(?<!e)-", "$-$", number) for number in row[n_labels:])
    lines = [
        r"\begin{table}",
        rf"\caption{{{_latex(comparison.title)}}}",
        r"\begin{center}\small",
        rf"\begin{{tabular}}{{{'l' * n_labels:r<{len(header)}}}}",
        r"\hline",
        " & ".join(header) + r" \\",
        r"\hline",
        *(" & ".join(row) + r" \\" for row in rows),
        r"\hline",
        r"\end{tabular}",
        r"\end{center}",
        r"\footnotesize",
        *map(_latex, comparison.notes),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _escaped_table(comparison: Comparison, escape: Callable[[str], str]) -> list[list[str]]:
    header = [name.replace("\n", " ") for name in comparison.columns]
    return [list(map(escape, row)) for row in (header, *comparison.rows)]


def _markdown(text: str) -> str:
    return _MARKDOWN_SPECIALS.sub(r"\\\g<0>", printable(text))


def _latex(text: str) -> str:
    return printable(text).translate(_LATEX_ESCAPES)
