"""kernelsearch datasets, and kernelsearch kernels"""

from dataclasses import asdict

import click

from kernelsearch._cli.options import as_json


@click.command()
@as_json
def datasets(as_json: bool) -> None:
    """List the data sets that are built in."""
    from kernelsearch._cli.tables import print_table
    from kernelsearch._data.named import NAMED_SETS

    if as_json:
        _print_json("datasets", [{"name": name, **asdict(s)} for name, s in NAMED_SETS.items()])
        return
    print_table(
        ["name", "rows", "features", "classes", "what, and by whom"],
        (
            [name, f"{s.rows:,}", s.features, s.classes or "", f"{s.title}. {s.credit}"]
            for name, s in NAMED_SETS.items()
        ),
        text_columns=(0, 4),
    )


@click.command()
@as_json
def kernels(as_json: bool) -> None:
    """List the kernel families, scalings, geometries, learners and metrics."""
    from kernelsearch._cli.tables import print_table, say
    from kernelsearch._kernels.builtin import ALIASES, FAMILIES

    families: list[dict] = [
        {
            "name": family.name,
            "formula": family.formula.__doc__,
            "parameters": [*family.parameters, "C"],
            "aliases": [alias for alias, name in ALIASES.items() if name == family.name],
        }
        for family in FAMILIES
    ]
    if as_json:
        _print_json("kernels", families)
        return
    rows = ([f["name"], f["formula"], ", ".join(f["parameters"]), *f["aliases"]] for f in families)
    print_table(["name", "k(x, z)", "searched", "alias"], rows, text_columns=range(4))
    say("r is the Euclidean distance and ω the L1 distance between two scaled rows.")
    say("")
    for title, names in _other_choices().items():
        say(f"{title}: {', '.join(names)}")


def _other_choices() -> dict[str, list[str]]:
    from kernelsearch._learners.lookup import LEARNERS
    from kernelsearch._scorers.lookup import DEFAULT_METRICS, SCORERS
    from kernelsearch._transforms.geometry import GEOMETRIES
    from kernelsearch._transforms.scaling import SCALINGS

    choices = {"Scalings": list(SCALINGS), "Geometries": list(GEOMETRIES)}
    for task in DEFAULT_METRICS:
        choices[f"Learners for {task}"] = [key for key, one in LEARNERS.items() if one.task == task]
        choices[f"Metrics for {task}"] = [key for key, one in SCORERS.items() if one.task == task]
    return choices


def _print_json(key: str, items: list[dict]) -> None:
    from kernelsearch._files import as_json
    from kernelsearch._record import formats

    click.echo(as_json({"format": formats.RESULTS, key: items}), nl=False)
