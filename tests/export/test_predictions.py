import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import r2_score, recall_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from tests.support import blobs, write_table

pytestmark = pytest.mark.usefixtures("workdir", "no_report")

QUICK = ("--dataset", "t.csv", "--no-baselines", "--no-tracking")


def exported(cli, study="t"):
    text = cli("export", study, "--format", "predictions").stdout
    return pd.read_csv(io.StringIO(text), keep_default_na=False)


def test_rows_folds_and_labels_are_those_of_scikit_learn(cli):
    X, y = blobs(90)
    labels, rows = np.array(["a", "b", "c"], object)[y], np.delete(np.arange(90), [0, 40])
    labels[[0, 40]] = None
    write_table("t.csv", X, labels)
    config = "--kernels", "gaussian", "--gamma", 0.3, "--C", 2, "--scaling", "standard"
    cli("optimize", *QUICK, *config, "--trials", 1)

    table = exported(cli)

    folds = list(StratifiedKFold(shuffle=True, random_state=0).split(rows, y[rows]))
    svc = make_pipeline(StandardScaler(), SVC(gamma=0.3, C=2))
    assert_array_equal(table["row"], rows + 1)
    assert_array_equal(table["truth"], labels[rows])
    assert_array_equal(table["prediction"], cross_val_predict(svc, X[rows], labels[rows], cv=folds))
    for number, (_, validation) in enumerate(folds, start=1):
        assert_array_equal(np.flatnonzero(table["fold"] == number), validation)
    probabilities = table[["probability_a", "probability_b", "probability_c"]].to_numpy()
    assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities[np.arange(88), y[rows]].mean() > 0.5


def test_values_give_the_studys_scores_once_for_each_repeat(cli, table_for):
    table_for("value").to_csv("t.csv", index=False)
    options = "--preset", "classic", "--trials", 1, "--repeats", 2
    best = cli.json("optimize", *QUICK, *options)["best"]

    table = exported(cli)

    assert list(table) == ["row", "fold", "truth", "prediction"]
    assert_array_equal(table["truth"], table_for("value")["target"].repeat(2))
    scores = [r2_score(fold["truth"], fold["prediction"]) for _, fold in table.groupby("fold")]
    assert scores == pytest.approx(best["fold_scores"], abs=1e-4)


def test_a_thresholds_labels_follow_their_probabilities_and_give_its_recall(cli, table_for):
    table_for("two").to_csv("t.csv", index=False)
    options = "--threshold", "recall=0.9", "--trials", 1
    threshold = cli.json("optimize", *QUICK, *options)["threshold"]

    table = exported(cli)

    is_yes = table["prediction"] == "adelie"
    assert_array_equal(is_yes, table["probability_adelie"] >= threshold["probability"])
    assert recall_score(table["truth"] == "adelie", is_yes) >= 0.9


def test_a_study_of_version_1_has_labels_alone(cli):
    shutil.copytree(Path(__file__).parents[1] / "promises/format-1/studies", "studies")
    best = cli.json("show", "birds")["best"]

    table = exported(cli, "birds")

    assert list(table) == ["row", "fold", "truth", "prediction"]
    assert table["fold"].max() == len(best["fold_scores"])
