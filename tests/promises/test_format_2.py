"""What format 2 added still opens, answers and resumes. The fixtures are never rewritten."""

import json
import re
import shutil
import zipfile
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_svmlight_file
from sklearn.model_selection import KFold
from sklearn.preprocessing import OneHotEncoder

from kernelsearch import KernelFamily, KernelSearchCV, load_model
from kernelsearch._record.model_file import _PARTS

# What each study's model was asked.
ANSWERS = {
    "threshold": ("two.csv", "--proba"),
    "cells": ("birds.csv", "--interval", 0.8),
    "timed": ("plots.csv", "--proba"),
    "regions": ("plots.csv", "--proba"),
    "swept": ("plots.csv", "--proba"),
}


@pytest.fixture(autouse=True)
def _stored(workdir):
    shutil.copytree(Path(__file__).with_name("format-2"), workdir, dirs_exist_ok=True)


def stored(study, file):
    return json.loads(Path("studies", study, file).read_text())


def journals(study):
    return {path: path.read_bytes() for path in Path("studies", study).rglob("*.jsonl")}


def search_with_own_parts():
    X = pd.read_csv("plots.csv")
    y = X.pop("crop")
    search = KernelSearchCV(
        kernels=[KernelFamily("hyperbola", "manhattan", lambda r, gamma: 1 / (1 + gamma * r))],
        n_trials=3,
        cv=KFold(3),
        preprocess=make_column_transformer((OneHotEncoder(), ["soil"]), ("passthrough", ["rain"])),
        study="studies/own",
    )
    return search.fit(X, y)


def search_of_sparse_rows():
    X, y = load_svmlight_file("words.libsvm")
    return KernelSearchCV(kernels=["tanimoto"], n_trials=2, cv=2, study="studies/sparse").fit(X, y)


def test_the_models_hold_every_kind_of_part():
    paths = Path("studies").glob("*/model.npz")
    headers = b"".join(zipfile.ZipFile(path).read("header.npy") for path in paths)

    assert set(re.findall(r'"kind": ?"(\w+)"', headers.decode("latin-1"))) >= set(_PARTS)


@pytest.mark.parametrize("study", [*ANSWERS, "own", "sparse"])
def test_the_study_opens(cli, study):
    results = stored(study, "results.json")

    shown = cli.json("show", study)

    for key in ("task", "dataset", "trials", "best", "ensemble", "estimate", "importance", "test"):
        assert shown[key] == results[key]
    assert shown["threshold"] == pytest.approx(results["threshold"])


@pytest.mark.parametrize("study", ANSWERS)
def test_the_model_answers_as_it_did(cli, study):
    answers = cli("predict", f"studies/{study}/model.npz", *ANSWERS[study]).stdout

    expected = pd.read_csv(f"{study}.csv")
    pd.testing.assert_frame_equal(pd.read_csv(StringIO(answers)), expected, atol=1e-4)


@pytest.mark.usefixtures("no_report")
@pytest.mark.parametrize("study", ANSWERS)
def test_the_study_file_that_made_it_runs_no_trial_again(cli, study):
    before, results = journals(study), stored(study, "results.json")

    command = "sweep" if study == "swept" else "optimize"
    again = cli.json(command, f"{study}.toml", "--no-tracking")

    assert journals(study) == before
    assert (again["study"], again["best"]) == (study, results["best"])


def test_the_model_of_sparse_rows_answers_as_it_did():
    answers = load_model("studies/sparse/model.npz").predict_proba(
        load_svmlight_file("words.libsvm")[0]
    )

    assert_allclose(answers, pd.read_csv("sparse.csv"), atol=1e-4)


@pytest.mark.usefixtures("no_report")
@pytest.mark.parametrize(
    ("study", "search"), [("own", search_with_own_parts), ("sparse", search_of_sparse_rows)]
)
def test_the_program_that_made_it_runs_no_trial_again(study, search):
    before, results = journals(study), stored(study, "results.json")

    again = search().summary_

    assert journals(study) == before
    assert again["best"] == results["best"]
