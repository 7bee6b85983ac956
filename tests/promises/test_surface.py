"""Nothing that a release offered may go or change, and nothing becomes public by accident."""

import inspect
import json
from collections import ChainMap
from pathlib import Path

import click
import pytest

import kernelsearch
from kernelsearch._cli import cli as group
from kernelsearch._kernels.builtin import ALIASES, FAMILIES, SPECIAL_FAMILIES
from kernelsearch._kernels.distances import BASES
from kernelsearch._learners.baselines import BASELINE_TITLES
from kernelsearch._learners.lookup import LEARNERS
from kernelsearch._record.settings import KINDS, FixedConfig
from kernelsearch._scorers.lookup import SCORERS
from kernelsearch._transforms.geometry import GEOMETRIES
from kernelsearch._transforms.scaling import SCALINGS
from tests.support import blobs, waves, write_table

SNAPSHOT = Path(__file__).with_name("surface.json")
RESULTS = ("cv_results_", "best_params_", "estimate_")
KEYED_BY_THE_USER = ("classes.", "recall.", "precision.", "ignored.", "importance.")


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    return [
        ("*" if p.kind == p.KEYWORD_ONLY else "")
        + p.name
        + ("" if p.default is p.empty else f"={p.default!r}")
        for p in parameters
    ]


def members(instance):
    """Return the public attributes and methods, without those that scikit-learn adds."""
    ours = [kind for kind in type(instance).__mro__ if kind.__module__.startswith("kernelsearch")]
    own = ChainMap(vars(instance), *map(vars, ours))
    return {
        name: signature(getattr(instance, name)) if inspect.isfunction(value) else None
        for name, value in sorted(own.items())
        if not name.startswith(("_", "set_"))
    }


def key_paths(value, prefix=""):
    if isinstance(value, list):
        return {path for item in value for path in key_paths(item, prefix)}
    if not isinstance(value, dict) or prefix.endswith(KEYED_BY_THE_USER):
        return set()
    return {p for key, x in value.items() for p in {prefix + key, *key_paths(x, f"{prefix}{key}.")}}


def python_surface():
    search = kernelsearch.KernelSearchCV(n_trials=1, cv=2).fit(*kernelsearch.load_dataset("heart"))
    search.save_model("model.npz")
    regressor = kernelsearch.KernelSearchRegressor(n_trials=1, cv=2).fit(*waves())
    regressor.save_model("regressor.npz")
    preprocess = search.best_estimator_["preprocess"]
    names = [name for name in kernelsearch.__all__ if name != "__version__"]
    return {
        "names": {name: signature(getattr(kernelsearch, name)) for name in names},
        "modules": [p.name for p in Path(kernelsearch.__file__).parent.glob("[!_]*")],
        "KernelSearchCV": members(search),
        "KernelSearchRegressor": members(regressor),
        "KernelSVC": members(search.best_estimator_["svc"]),
        "KernelSVR": members(kernelsearch.KernelSVR().fit(*waves())),
        "KernelFamily": members(kernelsearch.KernelFamily("name", "dot", abs)),
        "model": members(kernelsearch.load_model("model.npz")),
        "regression model": members(kernelsearch.load_model("regressor.npz")),
        "preprocess step": [m for m, is_method in members(preprocess).items() if is_method],
        "regressor's best_estimator_": members(regressor.best_estimator_),
        "results": [list(getattr(search, name)) for name in RESULTS],
        "regressor's results": [list(getattr(regressor, name)) for name in RESULTS],
    }


def surface(cli):
    data = write_table("data.csv", *blobs())
    result = cli.json("optimize", "--dataset", data, "--test", data, "--trials", 3, "--no-tracking")
    outputs = {"optimize": result, "export": json.loads(cli("export", "data").stdout)}
    outputs |= {name: cli.json(name) for name in ("show", "datasets", "kernels")}
    quick = ("--trials", 1, "--folds", 2, "--no-tracking", "--no-baselines")
    two, numbers = write_table("two.csv", *blobs(60, 2)), write_table("numbers.csv", *waves())
    threshold = cli.json("optimize", "--dataset", two, "--threshold", 0.3, *quick)["threshold"]
    ensemble = cli.json("optimize", "--dataset", numbers, *quick, "--learners", "svr")["ensemble"]
    outputs |= {"threshold": threshold, "ensemble": ensemble}
    small = "--kernels", "gaussian", "--trials", 12, "--study", "small", "--select", "smoothest"
    outputs["comparison"] = cli.json("optimize", "--dataset", data, *quick, *small)["comparison"]
    cli("optimize", "--dataset", data, *quick, "--study", "paired")
    tables = {
        "compare, paired": ("compare", "small", "paired", "--format", "csv"),
        "compare, ranked": ("compare", "data", "two", "--format", "csv"),
        "export of a regression": ("export", "numbers", "--format", "csv"),
        "export": ("export", "data", "--format", "csv"),
        "predict": ("predict", "data", data, "--proba"),
        "predictions": ("export", "data", "--format", "predictions"),
        "interval": ("predict", "numbers", numbers, "--interval", 0.9),
    }
    return {
        "python": python_surface(),
        "commands": {
            name: [
                " ".join(
                    p.opts
                    + p.secondary_opts
                    + list(p.type.choices if isinstance(p.type, click.Choice) else ())
                )
                for p in command.params
            ]
            for name, command in group.commands.items()
        },
        "settings": {
            kind: {name: repr(field.default) for name, field in settings.model_fields.items()}
            for kind, settings in KINDS.items()
        },
        "config keys": list(FixedConfig.model_fields),
        "values": {
            "kernels": [family.name for family in (*FAMILIES, *SPECIAL_FAMILIES)] + list(ALIASES),
            "bases": list(BASES),
            "scalings": list(SCALINGS),
            "geometries": list(GEOMETRIES),
            "learners": list(LEARNERS),
            "metrics": list(SCORERS),
            "baselines": list(BASELINE_TITLES),
        },
        "json": {name: sorted(key_paths(output)) for name, output in outputs.items()},
        "csv": {name: cli(*command).stdout.splitlines()[0] for name, command in tables.items()},
    }


@pytest.mark.usefixtures("workdir", "no_report")
def test_the_public_surface_is_that_of_the_snapshot(cli):
    assert surface(cli) == json.loads(SNAPSHOT.read_text())


@pytest.mark.parametrize(("command", "kind"), [("optimize", "search"), ("sweep", "sweep")])
def test_every_option_is_a_key_of_the_study_file(command, kind):
    options = {parameter.name for parameter in group.commands[command].params}
    assert options - {"file", "as_json"} == set(KINDS[kind].model_fields) - {"configs"}
