import csv
import io
import re
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from kernelsearch._compare.comparison import Comparison
from kernelsearch._compare.formats import (
    comparison_as_csv,
    comparison_as_latex,
    comparison_as_markdown,
)
from kernelsearch._errors import KernelSearchWarning

names = st.text(string.punctuation + "ab é", min_size=1, max_size=12).map(str.strip).filter(bool)


def naming(name):
    rows, records = [[name, "-0.5"]], [{"study": name, name: -0.5}]
    return Comparison("A title.", ["study", name], rows, 1, records, [f"See {name!r}."])


@given(names)
def test_markdown_shows_a_name_as_it_is(name):
    parser = MarkdownIt().enable(["table", "strikethrough"])
    tokens = parser.parse(comparison_as_markdown(naming(name)))
    parts = [part for token in tokens for part in token.children or ()]

    assert {part.type for part in parts} == {"text"}
    expected = ["A title.", "study", name, name, "-0.5", f"See {name!r}."]
    assert [part.content for part in parts] == expected


@given(names)
def test_latex_gets_no_command_or_cell_from_a_name(name):
    row = comparison_as_latex(naming(name)).split("\\hline\n")[2]
    harmless = r"\\[&%$#_{}]|\\text[a-z]+\{\}|\{[][*]\}"
    assert re.fullmatch(rf"({harmless}|[^][\\&%$#_{{}}^~<>|*])+ & \$-\$0\.5 \\\\\n", row)


def test_latex_spells_out_what_it_would_run():
    text = comparison_as_latex(naming("\\input{a_b} 5%\n"))
    assert r"\textbackslash{}input\{a\_b\} 5\%\textbackslash{}n & " in text
    assert r"\begin{tabular}{lr}" in text


@given(st.lists(st.integers(1, 12), min_size=1, max_size=12), st.integers(20, 80))
def test_a_wide_table_is_cut_into_parts_that_fit_and_lose_nothing(lengths, width):
    header, row = [f"a\n{k:x}" for k in range(len(lengths))], ["9" * n for n in lengths]
    parts = Comparison("", ["study", *header], [["cmc", *row]], 1, [], []).parts(width, gap=1)

    assert [name for names, _ in parts for name in names[1:]] == header
    assert [cell for _, cells in parts for cell in cells[1:]] == row
    assert all(cells[0] == "cmc" for _, cells in parts)
    assert all(len(" ".join(["study", *cells[1:]])) <= width for _, cells in parts)
    assert (len(parts) == 1) == (len(" ".join(["study", *row])) <= width)


def test_csv_keeps_a_formula_as_text_and_a_number_as_a_number():
    with pytest.warns(KernelSearchWarning, match="spreadsheet"):
        text = comparison_as_csv(naming("=SUM(1,2)"))
    assert list(csv.reader(io.StringIO(text))) == [["study", "'=SUM(1,2)"], ["'=SUM(1,2)", "-0.5"]]
