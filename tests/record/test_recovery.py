"""What can be had again is had again, and what is recorded counts once."""

import pytest
from numpy.testing import assert_allclose

from kernelsearch._engine.stored import model_of, stored_verdict
from kernelsearch._errors import KernelSearchError, KernelSearchWarning
from kernelsearch._files import replacing
from kernelsearch._record.folder import StudyFolder
from kernelsearch._record.summary import summarise
from tests.support import blobs, make_plan, plan_of_file, run_stored, write_table

X, y = blobs(160, 2)
KINDS = {
    "classic": {},
    "ensemble": {"preset": "best", "threshold": "recall=0.9"},
    "cells": {"cell_size": 60},
}


@pytest.fixture(params=KINDS)
def plan(request, tmp_path):
    table = write_table(tmp_path / "data.csv", X, y)
    return plan_of_file(table, kernels="gaussian", trials=4, folds=3, **KINDS[request.param])


@pytest.fixture
def folder(plan, tmp_path):
    run_stored(plan, tmp_path / "study")
    return StudyFolder(tmp_path / "study")


def test_a_cut_model_is_fitted_again(folder):
    expected = model_of(folder).outputs(X).probabilities()
    folder.model_file.write_bytes(folder.model_file.read_bytes()[:300])

    with pytest.warns(KernelSearchWarning, match="fitted again"):
        model = model_of(folder)

    assert_allclose(model.outputs(X).probabilities(), expected)


def test_lost_data_is_read_again_unless_its_source_has_changed(plan, folder):
    expected = summarise("study", stored_verdict(folder))
    folder.data_file.unlink()

    with pytest.warns(KernelSearchWarning, match="read again"):
        assert summarise("study", stored_verdict(folder)) == expected
    write_table(plan.settings.dataset, X + 1, y)
    with pytest.raises(KernelSearchError, match="source is gone or has changed"):
        stored_verdict(folder)
    run_stored(plan, folder.path)
    assert summarise("study", stored_verdict(folder)) == expected


def test_doubled_lines_count_once(plan, folder):
    expected = folder.read_results()
    for path in folder.path.glob("*.jsonl"):
        path.write_bytes(2 * path.read_bytes())

    run_stored(plan, folder.path)

    assert folder.read_results() == expected
    assert sum(expected["trials"].values()) == 4


def test_a_study_that_is_extended_is_the_longer_study(plan, folder, tmp_path):
    longer = plan.with_settings(trials=12)

    resumed, whole = (run_stored(longer, path) for path in (folder.path, tmp_path / "whole"))

    assert summarise("study", resumed.verdict) == summarise("study", whole.verdict)


def test_leftover_files_go_when_a_study_opens_and_not_while_another_process_writes(tmp_path):
    plan, folder = make_plan(*blobs(), trials=2), StudyFolder(tmp_path / "study")
    run_stored(plan, folder.path)
    (leftover := folder.path / ".0123.partial").touch()

    run_stored(plan, folder.path)
    with replacing(folder.path / ".note") as file:
        folder.clear_results()
        file.write(b"whole")

    assert not leftover.exists()
    assert (folder.path / ".note").read_bytes() == b"whole"
