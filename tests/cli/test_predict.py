import csv
import io
import re
import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import mean_absolute_error, r2_score, roc_auc_score

from kernelsearch import KernelSearchCV, KernelSearchRegressor, load_model
from kernelsearch._export import predictions
from kernelsearch._model.model import Model
from tests.support import blobs, messy_table, waves, write_table

pytestmark = pytest.mark.usefixtures("no_report")

QUICK = ("--no-baselines", "--no-tracking")


def table_of(run):
    return pd.read_csv(io.StringIO(run.stdout), keep_default_na=False)


def said(run):
    return " ".join(run.stderr.split())


def rare_class(n, seed):
    rng = np.random.default_rng(seed)
    is_rare = rng.random(n) < 0.12
    return rng.normal(size=(n, 2)) + is_rare[:, None], np.where(is_rare, "yes", "no")


@pytest.fixture(scope="module")
def model(cli, tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("predict")):
        messy_table().to_csv("train.csv", index=False)
        cli("optimize", "--dataset", "train.csv", "--trials", 3, *QUICK)
        return Path("studies/train/model.npz").absolute()


def test_each_row_gets_a_label_and_the_labelled_ones_a_score(cli, model, workdir):
    new = messy_table(50, seed=2)
    new.loc[:9, "species"] = None
    new.to_csv("new.csv", index=False, sep=";", decimal=",")

    run = cli("predict", model, "new.csv", "-o", "labels.csv")

    expected = load_model(model).predict(new)
    assert Path("labels.csv").read_text().splitlines() == ["prediction", *expected]
    assert (
        f"labelled rows (40): accuracy {np.mean((expected == new['species'])[10:]):.1%}"
        in run.stderr
    )


def test_an_empty_row_between_others_is_skipped_with_a_warning(cli, model, workdir):
    Path("new.csv").write_text("length,colour,mass (g),site\n10,red,500,north\n,,,\n12,,,\n\n")

    run = cli("predict", model, "new.csv")

    assert len(run.stdout.splitlines()) == 1 + 2
    assert "later rows move up: '3'." in run.stderr


def test_failures_name_their_cause(cli, model, workdir):
    messy_table().drop(columns="site").to_csv("new.csv", index=False)
    messy_table().to_csv("whole.csv", index=False)

    assert "missing: 'site'" in cli.error("predict", model, "new.csv")
    assert "not a model file" in cli.error("predict", "new.csv", "new.csv")
    assert "no model file or study 'absent'" in cli.error("predict", "absent", "new.csv")
    assert "would be lost" in cli.error("predict", model, "whole.csv", "-o", "./whole.csv")
    journal = model.with_name("trials.jsonl")
    assert "would be lost" in cli.error("predict", model, "whole.csv", "-o", journal)
    assert "writes no .xlsx" in cli.error("predict", model, "whole.csv", "-o", "out.xlsx")
    assert "Unknown column 'id'" in cli.error("predict", model, "whole.csv", "--keep", "id")
    assert "pass --proba" in cli.error("predict", model, "whole.csv", "--interval", 0.9)
    assert "absent/out.csv" in cli.error("predict", model, "whole.csv", "-o", "absent/out.csv")


@pytest.mark.parametrize("labels", [["-1", "1"], ["01", "1"], ["+", "-"], ["+1", "-1"]])
def test_labels_come_back_as_typed_from_a_study_given_by_name(cli, workdir, labels):
    X, y = blobs(60, 2)
    write_table("typed.csv", X, np.array(labels)[y])
    cli("optimize", "--dataset", "typed.csv", "--trials", 1, *QUICK)

    assert set(cli("predict", "typed", "typed.csv").stdout.split()) == {"prediction", *labels}


def test_kept_columns_are_copied_as_typed_and_never_run_as_formulas(cli, model, workdir):
    ids = ["007", "1.50", "NA", "", "1e3", "a,b", "12345678901234567890", "=1+1"]
    new = messy_table(8).assign(customer_id=ids, prediction="old")
    new.to_csv("new.csv", index=False)

    run = cli("predict", model, "new.csv", "--keep", "customer_id, prediction", "--keep", "site")

    header, *rows = csv.reader(io.StringIO(run.stdout))
    assert header == ["customer_id", "input_prediction", "site", "prediction"]
    assert [row[0] for row in rows] == [*ids[:-1], "'=1+1"]
    assert [row[2] for row in rows] == list(new["site"].fillna(""))
    assert [row[3] for row in rows] == list(load_model(model).predict(new))


def test_keep_is_suggested_where_there_is_an_id(cli, model, workdir):
    messy_table().to_csv("plain.csv", index=False)
    messy_table().assign(**{"customer id": np.arange(240)}).to_csv("new.csv", index=False)

    assert "pass --keep 'customer id'." in said(cli("predict", model, "new.csv"))
    assert "--keep" not in said(cli("predict", model, "new.csv", "--keep", "customer id"))
    assert "--keep" not in said(cli("predict", model, "plain.csv"))


def test_options_say_where_the_table_is(cli, model, workdir):
    new, decoy = messy_table(12, seed=3), messy_table(30, seed=4)
    with pd.ExcelWriter("new.xlsx") as workbook:
        decoy.to_excel(workbook, sheet_name="old", index=False)
        new.to_excel(workbook, sheet_name="new", index=False)
    Path("below.csv").write_text(decoy[:2].to_csv(index=False) + new.to_csv(index=False))
    new.T.to_csv("turned.csv", header=False)

    for options in ("new.xlsx --sheet new", "below.csv --header-row 4", "turned.csv --transpose"):
        found = table_of(cli("predict", model, *options.split()))["prediction"]
        assert_array_equal(found, load_model(model).predict(new))


def test_a_rows_answer_is_the_same_alone_and_beside_odd_rows(cli, model, workdir):
    header, row = "length,colour,mass (g),site\n", '11,red,"1,109",north\n'
    others = '1e20,mauve,"5,5",south\n' + '10,,"480,25",\n' * 20
    Path("alone.csv").write_text(header + row)
    Path("among.csv").write_text(header + others + row)

    alone, among = (
        table_of(cli("predict", model, f"{f}.csv", "--proba")) for f in ("alone", "among")
    )

    pd.testing.assert_series_equal(alone.iloc[-1], among.iloc[-1], check_names=False, rtol=1e-9)


def test_rows_are_predicted_in_blocks_that_change_nothing(cli, model, workdir, monkeypatch):
    messy_table(50).assign(id=np.arange(50)).to_csv("new.csv", index=False)
    command = "predict", model, "new.csv", "--proba", "--keep", "id"
    whole, sizes, outputs = cli(*command), [], Model.outputs
    monkeypatch.setattr(predictions, "_MOST_BLOCK_ROWS", 7)
    monkeypatch.setattr(Model, "outputs", lambda self, X: sizes.append(len(X)) or outputs(self, X))

    in_blocks = cli(*command)

    # Loading tries the model on no rows and on one.
    assert sizes == [0, 1, *[7] * 7, 1]
    pd.testing.assert_frame_equal(table_of(in_blocks), table_of(whole))
    assert in_blocks.stderr == whole.stderr


def test_the_score_is_in_the_studys_metric(cli, workdir):
    write_table("t.csv", *rare_class(200, 0))
    write_table("new.csv", *(new := rare_class(300, 1)))
    cli("optimize", "--dataset", "t.csv", "--metric", "roc_auc", "--trials", 1, *QUICK)

    run = cli("predict", "t", "new.csv", "--proba")

    expected = roc_auc_score(new[1], table_of(run)["probability_yes"])
    assert float(re.search(r"roc_auc ([\d.]+)", run.stderr)[1]) == pytest.approx(expected, abs=1e-3)


def test_without_a_threshold_it_says_where_the_labels_turn(cli, workdir):
    search = KernelSearchCV(kernels=["linear"], n_trials=1, class_weight="balanced")
    search.fit(*rare_class(300, 0)).save_model("m.npz")
    write_table("new.csv", *rare_class(2000, 1))

    run = cli("predict", "m.npz", "new.csv", "--proba")

    table = table_of(run)
    chances = table["probability_yes"][table["prediction"] == "yes"]
    assert chances.min() < 0.3
    assert f"not their likeliest class: {(chances < 0.5).sum()}." in said(run)
    turn = re.search(r"turns to 'yes' at a probability \w+ (0\.\d+)", said(run))[1]
    assert float(turn) == pytest.approx(chances.min(), abs=0.01)
    assert said(cli("predict", "m.npz", "new.csv")) == said(run)


def test_with_a_threshold_labels_and_probabilities_agree(cli, workdir):
    search = KernelSearchCV(n_trials=1, class_weight="balanced", threshold=0.3)
    search.fit(*rare_class(300, 0)).save_model("m.npz")
    write_table("new.csv", *rare_class(2000, 1))

    run = cli("predict", "m.npz", "new.csv", "--proba")

    table = table_of(run)
    assert set(table["prediction"]) == {"no", "yes"}
    assert_array_equal(table["prediction"] == "yes", table["probability_yes"] >= 0.3)
    assert "turns to 'yes' at a probability of 0.3, the model's threshold" in said(run)


def test_a_regression_gives_values_and_intervals_that_hold_their_share(cli, workdir):
    (X, y), (X_new, y_new) = waves(400), waves(2000, seed=1)
    search = KernelSearchRegressor(preset="classic", kernels=["gaussian"], n_trials=3)
    search.fit(X, pd.Series(y, name="label")).save_model("m.npz")
    write_table("new.csv", X_new, y_new)

    run = cli("predict", "m.npz", "new.csv", "--interval", 0.8)

    table = table_of(run)
    assert list(table) == ["prediction", "low", "high"]
    assert_allclose(table[["low", "high"]], load_model("m.npz").predict_interval(X_new, 0.8))
    assert 0.74 < np.mean((table["low"] <= y_new) & (y_new <= table["high"])) < 0.88
    for name, metric in {"r2": r2_score, "mae": mean_absolute_error}.items():
        shown = float(re.search(rf"{name} (-?\d+\.\d+)", said(run))[1])
        assert shown == pytest.approx(metric(y_new, table["prediction"]), abs=1e-3)
    assert "pass --interval" in cli.error("predict", "m.npz", "new.csv", "--proba")
    assert "between 0 and 1" in cli.error("predict", "m.npz", "new.csv", "--interval", 90)
    assert "too few" in cli.error("predict", "m.npz", "new.csv", "--interval", 0.9999)


def test_a_studys_cut_model_is_fitted_again(cli, model, workdir):
    file = Path(shutil.copytree(model.parent, "studies/train"), "model.npz")
    file.write_bytes(file.read_bytes()[:1000])
    messy_table(50, seed=2).to_csv("new.csv", index=False)

    run = cli("predict", "train", "new.csv", "--proba")

    expected = table_of(cli("predict", model, "new.csv", "--proba"))
    assert "is damaged, so the model is fitted again" in said(run)
    pd.testing.assert_frame_equal(table_of(run), expected)
    pd.testing.assert_frame_equal(table_of(cli("predict", file, "new.csv", "--proba")), expected)
