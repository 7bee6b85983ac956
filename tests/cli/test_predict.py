from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest

from kernelsearch import load_model
from tests.support import blobs, messy_table, write_table


@pytest.fixture(scope="module")
def model(cli, tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("predict")):
        messy_table().to_csv("train.csv", index=False)
        cli("optimize", "--dataset", "train.csv", "--trials", 3, "--no-tracking")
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
    assert "absent/out.csv" in cli.error("predict", model, "whole.csv", "-o", "absent/out.csv")


@pytest.mark.parametrize("labels", [["-1", "1"], ["01", "1"], ["+", "-"], ["+1", "-1"]])
def test_labels_come_back_as_typed_from_a_study_given_by_name(cli, workdir, no_report, labels):
    X, y = blobs(60, 2)
    write_table("typed.csv", X, np.array(labels)[y])
    cli("optimize", "--dataset", "typed.csv", "--trials", 1, "--no-tracking")

    assert set(cli("predict", "typed", "typed.csv").stdout.split()) == {"prediction", *labels}
