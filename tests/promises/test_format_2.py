"""What format 2 added still opens: ensembles, geometries, thresholds, regression and cells."""

import json
import shutil
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest

ANSWERS = {
    "threshold": ("two.csv", "--proba"),
    "cells": ("birds.csv", "--interval", 0.8),
}


@pytest.fixture(autouse=True)
def _stored(workdir):
    shutil.copytree(Path(__file__).with_name("format-2"), workdir, dirs_exist_ok=True)


@pytest.mark.parametrize("study", ANSWERS)
def test_the_study_opens(cli, study):
    stored = json.loads(Path("studies", study, "results.json").read_text())

    shown = cli.json("show", study)

    for key in ("task", "dataset", "trials", "best", "ensemble", "estimate", "importance"):
        assert shown[key] == stored[key]
    assert shown["threshold"] == pytest.approx(stored["threshold"])


@pytest.mark.parametrize("study", ANSWERS)
def test_the_model_answers_as_it_did(cli, study):
    answers = cli("predict", f"studies/{study}/model.npz", *ANSWERS[study]).stdout

    expected = pd.read_csv(f"{study}.csv")
    pd.testing.assert_frame_equal(pd.read_csv(StringIO(answers)), expected, atol=1e-4)
