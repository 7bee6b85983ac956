"""How a fitted search shows itself in a notebook."""

from kernelsearch._report.html import render
from kernelsearch._report.tables import family_table
from kernelsearch._selection import wording
from kernelsearch._selection.verdict import Verdict


def verdict_as_html(verdict: Verdict) -> str:
    """Return the verdict and the table of families, which take their looks from the notebook."""
    return render("notebook.html", verdict=verdict, wording=wording, families=family_table(verdict))
