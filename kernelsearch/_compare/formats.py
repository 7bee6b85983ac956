"""A comparison as CSV, Markdown or LaTeX, in which every name stays plain text."""

import re

from kernelsearch._compare.comparison import Comparison
from kernelsearch._console import printable
from kernelsearch._export.spreadsheet import as_csv

_MARKDOWN_SPECIALS = re.compile(r"[\\`*_\[\]<>|&~$#@]")
# The characters in a line of LaTeX's standard article, at the table's size of type.
_LATEX_WIDTH = 80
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
    header = [name.replace("\n", " ") for name in comparison.columns]
    rule = ["---" if index < comparison.n_labels else "--:" for index in range(len(header))]
    table = [f"| {' | '.join(map(_markdown, row))} |" for row in (header, rule, *comparison.rows)]
    paragraphs = [_markdown(comparison.title), "\n".join(table), *map(_markdown, comparison.notes)]
    return "\n\n".join(paragraphs) + "\n"


def comparison_as_latex(comparison: Comparison) -> str:
    """Return a ``table`` that needs no package."""
    parts = comparison.parts(_LATEX_WIDTH, gap=2)
    lines = [
        r"\begin{table}",
        rf"\caption{{{_latex(comparison.title)}}}",
        r"\footnotesize\setlength{\tabcolsep}{4pt}",
        *(line for part in parts for line in _tabular(part, comparison.n_labels)),
        *map(_latex, comparison.notes),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _tabular(table: list[list[str]], n_labels: int) -> list[str]:
    def heading(name: str) -> str:
        stacked = r"\\".join(map(_latex, name.split("\n")))
        return rf"\shortstack[r]{{\strut {stacked}}}" if "\n" in name else stacked

    def line(row: list[str]) -> str:
        numbers = (re.sub(r"(?<!e)-", "$-$", _latex(number)) for number in row[n_labels:])
        return " & ".join([*map(_latex, row[:n_labels]), *numbers]) + r" \\"

    header, *rows = table
    alignments = "l" * n_labels + "r" * (len(header) - n_labels)
    return [
        r"\begin{center}",
        rf"\begin{{tabular}}{{{alignments}}}",
        r"\hline",
        " & ".join(map(heading, header)) + r" \\",
        r"\hline",
        *map(line, rows),
        r"\hline",
        r"\end{tabular}",
        r"\end{center}",
    ]


def _markdown(text: str) -> str:
    return _MARKDOWN_SPECIALS.sub(r"\\\g<0>", printable(text))


def _latex(text: str) -> str:
    return printable(text).translate(_LATEX_ESCAPES)
