import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import accuracy_score, r2_score

from kernelsearch._errors import KernelSearchError
from kernelsearch._evaluation.cells import divide
from kernelsearch._selection.wording import all_sentences
from tests.support import blobs, folds_in_cells, make_plan, make_task, rings, run, waves

SMALL = {"cell_size": 100, "kernels": "gaussian", "trials": 4}


def test_each_row_trains_the_cell_that_will_predict_it_and_borders_overlap():
    X, y = rings(1000)
    division = divide(make_task(X, y), np.arange(1000), 100)
    cell_of = division.partition.cell_of(X)

    assert len(division.own_rows) == 10
    for cell, rows in enumerate(division.training_rows):
        assert set(np.flatnonzero(cell_of == cell)) < set(rows)
        assert len(rows) <= 230


def test_no_row_of_the_estimate_tunes_or_trains_a_cell():
    task = make_task(*rings(1000), cell_size=100)
    [(train, held_out)] = task.folds

    used = np.concatenate([rows for fold in folds_in_cells(task, 100, 5) for rows in fold])

    assert set(used) <= set(train)
    assert set(train).isdisjoint(held_out)


@pytest.mark.parametrize("select", ["best", "ensemble"])
@pytest.mark.parametrize(("task", "make"), [("classification", rings), ("regression", waves)])
def test_cells_score_on_new_rows_what_their_estimate_says(task, make, select):
    plan = make_plan(*make(800), task=task, select=select, **SMALL)
    X, y = make(2000, seed=1)

    outcome = run(plan)

    reference = accuracy_score if task == "classification" else r2_score
    score = reference(y, outcome.model.outputs(X).predictions)
    assert outcome.verdict.has_cells
    assert score > 0.9
    assert outcome.verdict.estimate.score == pytest.approx(score, abs=0.04)


@pytest.mark.parametrize("metric", ["accuracy", "log_loss"])
def test_cells_of_one_class_and_a_rare_class_give_sound_probabilities(metric):
    X, y = blobs(606, 2)
    # Far from the two classes that mix lie a large island of a third, and six rows of a fourth.
    X[300:], y[300:] = X[300:] + 30, 2
    X[600:], y[600:] = X[600:] / 10 + 8, 3

    outputs = run(make_plan(X, y, metric=metric, **SMALL)).model.outputs(X)

    probabilities = outputs.probabilities()
    assert (outputs.predictions[300:] == y[300:]).all()
    assert probabilities.shape == (606, 4)
    assert probabilities[300:600, 2].min() > 0.8
    assert probabilities[:300, 2].max() < 0.2


def test_cells_are_tuned_on_folds_that_hold_some_of_a_rare_class():
    X, y = blobs(600, 40)
    task = make_task(X, y == 0, metric="roc_auc", **SMALL)

    for fold in folds_in_cells(task, 100, 5):
        assert all((y[side] == 0).any() for side in fold)


def test_cells_that_hold_few_groups_can_be_tuned():
    X, y = rings(600)
    groups = np.arange(600) // 200

    folds = folds_in_cells(make_task(X, y, groups, folds=3, **SMALL), 100, 3)

    assert len(folds) == 3
    assert all(set(groups[train]).isdisjoint(groups[validation]) for train, validation in folds)


def test_a_heap_of_identical_rows_is_thinned_and_keeps_its_rare_label():
    X, y = rings(1200)
    X[200:], y[200:] = 0, 0
    y[700] = 1

    division = divide(make_task(X, y), np.arange(1200), 100)

    heap = division.training_rows[division.partition.cell_of(X[700:701])[0]]
    assert max(map(len, division.training_rows)) < 250
    assert 700 in heap
    assert run(make_plan(X, y, **SMALL)).model.outputs(X[700:701]).predictions == 0


def test_classes_that_every_cell_keeps_apart_are_still_learnt():
    X, y = blobs(600, 2)
    X[:, 0] += 100 * y

    assert run(make_plan(X, y, **SMALL)).verdict.estimate.score == 1


def test_cells_larger_than_the_data_are_one_cell():
    verdict = run(make_plan(*rings(200), **SMALL | {"cell_size": 5000})).verdict
    assert verdict.estimate.score > 0.9


def test_sparse_rows_are_refused():
    X, y = blobs()
    with pytest.raises(KernelSearchError, match="cell_size needs dense rows"):
        make_plan(csr_array(X), y, **SMALL)


def test_a_nested_estimate_is_not_said_to_rest_on_the_held_out_fold():
    plain, nested = (run(make_plan(*rings(500), nested=k, **SMALL)).verdict for k in (None, 2))

    assert "rests on 100 held-out rows" in " ".join(all_sentences(plain))
    assert "rests on" not in " ".join(all_sentences(nested))
