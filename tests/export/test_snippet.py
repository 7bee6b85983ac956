import ast
import json
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.model_selection import LeaveOneOut
from sklearn.svm import SVC

from kernelsearch import KernelSearchCV, load_dataset
from kernelsearch._scorers.lookup import SCORERS
from kernelsearch._transforms.geometry import GEOMETRIES
from kernelsearch._transforms.scaling import SCALINGS
from tests.support import blobs, messy_table

pytestmark = pytest.mark.usefixtures("workdir", "no_report")

FACTS = ("weight", "batch", "day", "part")
KINDS = {"classification": "two", "regression": "value"}
CASES = [
    *(("three", f"--scaling {name}") for name in SCALINGS),
    *((kind, f"--geometry {name}") for name in GEOMETRIES for kind in ("three", "value")),
    *((KINDS[scorer.task], f"--metric {name}") for name, scorer in SCORERS.items()),
    *((KINDS[s.task], f"--metric {name} --weights weight") for name, s in SCORERS.items()),
    ("two", "--metric average_precision --positive other"),
    ("two", "--metric f1 --positive other --class-weight adelie=4"),
    ("three", "--learners svc_l2 --class-weight balanced --weights weight --geometry weighted"),
    ("three", "--class-weight NA=0 --metric log_loss"),
    ("three", "--metric roc_auc --groups batch"),
    ("three", "--metric log_loss --time day"),
    ("three", "--metric balanced_accuracy --fold-column part --weights weight"),
    ("value", "--learners ridge --weights weight --geometry whitened --time day"),
    ("value", "--learners ridge --groups batch --repeats 2 --metric mae"),
    ("value", "--metric rmse --folds 30"),
    ("three", "--cell-size 50"),
    ("three", "--kernels tanimoto"),
    ("three", "--kernels chi2"),
]


def run_script(cli, capsys, study, *options):
    """Return the script's names, and the scores that it prints."""
    cli("export", study, *options, "-o", "best.py")
    for node in ast.walk(ast.parse(Path("best.py").read_text())):
        assert not (isinstance(node, ast.ImportFrom) and "kernelsearch" in node.module)
    capsys.readouterr()
    script = runpy.run_path("best.py")
    return script, [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()]


def near(scores):
    """The two solvers stop at different points within the same tolerance."""
    return pytest.approx(scores, rel=0.002, abs=0.002)


@pytest.mark.parametrize(("kind", "options"), CASES)
def test_a_config_gives_its_score(cli, capsys, table_for, kind, options):
    rows, rng = np.arange(150), np.random.default_rng(0)
    facts = rng.integers(4, size=150), rows // 6, rows // 2, np.digitize(rows, [20, 40, 60]) - 1
    used = {name: x for name, x in zip(FACTS, facts, strict=True) if name in options.split()}
    table_for(kind).assign(**used).to_csv("t.csv", index=False)
    kernels = [] if "--kernels" in options else ["--kernels", "laplacian"]
    common = ["--dataset", "t.csv", "--preset", "classic", "--trials", 1, "--no-baselines"]
    best = cli.json("optimize", *common, *kernels, *options.split(), "--no-tracking")["best"]

    script, printed = run_script(cli, capsys, "t")

    assert printed == near([best["cv_score"]])
    if "--folds 30" not in options:  # Such small folds are scored together.
        assert script["scores"] == near(best["fold_scores"])


def test_a_named_sets_script_has_its_rows_and_a_plain_svc_for_each_family(cli, capsys):
    cli("optimize", "--dataset", "heart", "--trials", 7, "--no-baselines", "--no-tracking")
    configs = json.loads(cli("export", "heart", "--per-family").stdout)["configs"]

    script, printed = run_script(cli, capsys, "heart", "--per-family")

    X, y = load_dataset("heart")
    assert printed == pytest.approx([config["cv_score"] for config in configs], abs=0.005)
    assert (script["X"] == X.to_numpy()).all()
    assert set(script["model_7"].predict(X.to_numpy())) == set(y)
    assert isinstance(script["model"][-1], SVC)
    assert script["model"][-1].kernel is script["kernel"]
    assert not re.search(r"^class ", Path("best.py").read_text(), re.MULTILINE)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("three", "--select ensemble --metric log_loss"),
        ("two", "--select ensemble --threshold best --metric f1"),
        ("value", "--metric rmse"),
    ],
)
def test_an_ensembles_script_prints_what_the_study_found(cli, capsys, table_for, kind, options):
    table_for(kind).to_csv("t.csv", index=False)
    common = "--dataset", "t.csv", "--trials", 7, "--no-prune", "--no-baselines", "--no-tracking"
    cli("optimize", *common, *options.split())

    script, printed = run_script(cli, capsys, "t")

    found = re.findall(r"The study found ([-\d.]+)\.", Path("best.py").read_text())
    assert len(printed) == len(script["members"]) + 1 > 2
    assert printed == near(list(map(float, found)))


@pytest.mark.parametrize("scaling", ["none", "standard", "minmax"])
def test_sparse_rows_stay_sparse(cli, capsys, scaling):
    X, y = blobs(90)
    kernels = ["linear", "gaussian", "laplacian", "rbpf", "tanimoto", "chi2"]
    search = KernelSearchCV(kernels=kernels, scaling=[scaling], n_trials=6, prune=False, study="s")
    search.fit(csr_array(np.maximum(X, 0)), y)

    script, printed = run_script(cli, capsys, "s", "--per-family")

    assert isinstance(script["X"], csr_array)
    assert printed == near([family["cv_score"] for family in search.summary_["families"]])


def test_a_precomputed_kernel_and_the_users_own_folds(cli, capsys):
    X, y = blobs(40, 2)
    search = KernelSearchCV(
        kernels=["precomputed"], n_trials=1, cv=LeaveOneOut(), scoring="roc_auc", study="s"
    )

    assert run_script(cli, capsys, search.fit(X @ X.T, y).study)[1] == near([search.best_score_])


def test_a_formula_that_cannot_be_written_out_comes_from_its_module(cli, capsys, monkeypatch):
    monkeypatch.delitem(sys.modules, "snippet_kernels", raising=False)
    Path("snippet_kernels.py").write_text(
        "import numpy as np\nfrom kernelsearch import KernelFamily\n"
        "own = KernelFamily('own', lambda X, Z: X @ Z.T, lambda dot: np.arcsinh(dot), ())\n"
    )
    options = "--kernels", "snippet_kernels:own", "--trials", 1, "--no-baselines", "--no-tracking"
    best = cli.json("optimize", "--dataset", "zoo", "--scaling", "minmax", *options)["best"]

    assert run_script(cli, capsys, "zoo")[1] == near([best["cv_score"]])


def test_a_users_text_stays_text(cli, capsys):
    attack = '"""\n\'); raise SystemExit #{{ 1/0 }}'
    table = messy_table().rename(columns={"site": attack}).replace("gentoo", attack)
    table.assign(batch=np.arange(240) // 6).to_csv("it's.csv", index=False)
    options = ["--target", "species", "--groups", "batch", "--repeats", 2, "--metric", "mcc"]
    options += ["--class-weight", "balanced", "--kernels", "rbpf", "--trials", 1, "--no-tracking"]
    result = cli.json("optimize", "--dataset", "it's.csv", "--no-baselines", *options)

    script, _ = run_script(cli, capsys, result["study"])

    assert attack in script["labels"]
    assert script["scores"] == pytest.approx(result["best"]["fold_scores"], abs=0.005)
