"""kernelsearch reproduce"""

from pathlib import Path

import click

from kernelsearch._cli.options import EXISTING_FILE, several
from kernelsearch._console import note
from kernelsearch._errors import KernelSearchError


@click.command()
@click.argument("paper", type=click.Choice(["cauchy-laplace", "rbpf"]))
@several("--dataset", "A,B", "Only these of the paper's data sets.  [default: all]")
@click.option(
    "--diabetes", type=EXISTING_FILE, help="Your copy of the first paper's diabetes data."
)
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="Threads.  [default: all cores]")
def command(paper: str, dataset: str | None, diabetes: Path | None, jobs: int | None) -> None:
    """Run a paper's experiments, beside its published figures.

    The same tables, with figures, are written to a page in studies/papers.
    """
    if diabetes and paper == "rbpf":
        raise KernelSearchError("Only cauchy-laplace uses the diabetes data. Leave --diabetes out.")
    from kernelsearch._cli.tables import print_table, say
    from kernelsearch._papers import cauchy_laplace, rbpf
    from kernelsearch._record.catalogue import ROOT
    from kernelsearch._report.paper import write_page

    names = (dataset or "").lower().replace(",", " ").split()
    if paper == "rbpf":
        reproduction = rbpf.reproduce(names, jobs, note)
    else:
        reproduction = cauchy_laplace.reproduce(names, diabetes, jobs, note)

    say(reproduction.title, "bold")
    say(reproduction.source)
    for section in reproduction.sections:
        if section.pictures and not section.table:
            continue
        say()
        say(section.title, "bold")
        for line in section.note.splitlines():
            say(line)
        if table := section.table:
            print_table(table.columns, table.rows, text_columns=range(table.n_labels))
        for finding in section.findings:
            say(f"- {finding}")
    if reproduction.summary:
        say()
        say("What reproduces", "bold")
        for sentence in reproduction.summary:
            say(f"- {sentence}")
    page = ROOT / "papers" / f"{paper}.html"
    page.parent.mkdir(parents=True, exist_ok=True)
    write_page(page, reproduction)
    say()
    say(f"With figures: {page}")
