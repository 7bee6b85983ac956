"""Each kind of stored file gives back what was put in, and refuses a newer format."""

import json
import re
import shutil
from dataclasses import asdict, replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array

from kernelsearch._data.target import Outputs
from kernelsearch._engine.stored import model_of, stored_task, stored_verdict
from kernelsearch._errors import KernelSearchError
from kernelsearch._evaluation.trial import Trial
from kernelsearch._files import NewerFormatError, read_archive, write_archive
from kernelsearch._record.data_file import write_data
from kernelsearch._record.folder import StudyFolder
from kernelsearch._record.header import write_header
from kernelsearch._record.journal import Journal
from kernelsearch._record.study_file import read_settings
from kernelsearch._record.summary import summarise
from tests.support import (
    blobs,
    config,
    essence,
    make_plan,
    messy_table,
    plan_of_file,
    run_stored,
    waves,
    write_table,
)

OUTPUTS = [
    Outputs(np.array([0, 1], np.int16), np.array([-0.5, 2], np.float32)),
    Outputs(np.array([2, 0], np.int16), np.arange(6, dtype=np.float16).reshape(2, 3)),
    Outputs(np.array([1e300, -1 / 3])),
]
TRIALS = [
    *(
        Trial(
            number,
            config(learner="svr", epsilon=0.1),
            "complete",
            coordinates={"relative_C": 1 / 3},
            origin="step",
            relative_gamma=0.07,
            fold_scores=(0.1, np.nan),
            cv_score=1 / 7,
            guide_score=-0.2,
            diagnostics={"bend": None, "train_gap": 0.5},
            seconds=1.5,
            outputs=outputs,
        )
        for number, outputs in enumerate(OUTPUTS)
    ),
    Trial(3, config(), "pruned", fold_scores=(0.5,)),
    Trial(4, config(), "failed", error="Zwölf\nZeilen."),
]


@pytest.fixture
def journal(tmp_path):
    journal = Journal(tmp_path / "trials.jsonl")
    for trial in TRIALS:
        journal.append(trial)
    return journal


def test_a_journal_keeps_every_field_of_every_kind_of_trial(journal):
    assert repr(journal.read()) == repr(TRIALS)
    assert essence(journal.read()) == essence(TRIALS)


def test_a_torn_last_line_is_cut_off_and_its_trial_can_be_added_again(journal):
    journal.path.write_bytes(journal.path.read_bytes()[:-9])

    assert len(journal.resume()) == 4
    journal.append(TRIALS[4])
    assert repr(journal.read()) == repr(TRIALS)


@pytest.mark.parametrize(
    "damage", [lambda data: data[:20], lambda data: data[::-1]], ids=["cut", "changed"]
)
def test_damaged_outputs_are_noticed_and_their_line_is_named(journal, damage):
    journal.outputs_file.write_bytes(damage(journal.outputs_file.read_bytes()))

    with pytest.raises(KernelSearchError, match=r"Line [12] of .* Delete that line"):
        journal.read()


def plan_of_kind(kind, folder):
    X, y = blobs(60)
    if kind == "sparse":
        return make_plan(csr_array(np.maximum(X, 0)), y, np.arange(60) // 3, seed=2**32 - 1)
    if kind == "regression":
        facts = {"weights": np.linspace(0, 2, 60), "time": np.arange(60) // 2}
        return make_plan(*waves(60), task="regression", gamma="0.1:2", memory="1GB", **facts)
    table = messy_table(60).assign(part=np.arange(60) % 4 - 1, name=range(60))
    table.loc[5, "species"] = None
    table.to_csv(path := folder / "table.csv", index=False)
    options = {"target": "species", "drop": "name", "class_weight": "adelie=2"}
    return plan_of_file(path, fold_column="part", **options)


@pytest.mark.parametrize("kind", ["messy", "sparse", "regression"])
def test_the_header_the_data_and_the_folds_come_back(tmp_path, kind):
    plan, folder = plan_of_kind(kind, tmp_path), StudyFolder(tmp_path)
    write_header(folder.header_file, plan.header)
    write_data(folder.data_file, plan.task.dataset, plan.task.folds)

    task = stored_task(folder)

    def contents(task):
        dataset = task.dataset
        X = dataset.X.toarray() if kind == "sparse" else dataset.X
        return asdict(replace(dataset, X=X)), [tuple(fold) for fold in task.folds]

    np.testing.assert_equal(contents(task), contents(plan.task))
    header = folder.read_header()
    assert header.settings.stored() == plan.settings.stored()
    assert replace(header, name="", settings=plan.settings) == plan.header


@pytest.fixture(scope="module")
def whole_study(tmp_path_factory):
    """It has every kind of file."""
    root = tmp_path_factory.mktemp("whole")
    table = write_table(root / "data.csv", *waves(240))
    options = {"cell_size": 80, "nested": 2, "folds": 2, "trials": 4, "metric": "rmse"}
    plan = plan_of_file(table, kernels="gaussian", baselines=True, **options)
    return StudyFolder(root / "study"), plan, run_stored(plan, root / "study")


def test_a_stored_study_gives_the_verdict_and_the_model_of_its_run(whole_study):
    folder, plan, outcome = whole_study
    X = plan.task.dataset.X

    assert summarise("study", stored_verdict(folder)) == summarise("study", outcome.verdict)
    assert folder.read_results() == json.loads(json.dumps(summarise("study", outcome.verdict)))
    assert_array_equal(
        model_of(folder).outputs(X).predictions, outcome.model.outputs(X).predictions
    )


def from_the_future(path):
    if path.suffix == ".npz":
        header, arrays = read_archive(path, newest=99)
        write_archive(path, header | {"format": header["format"] + 1}, arrays)
    else:
        newer = re.sub(
            r"(format\W+)(\d+)", lambda m: f"{m[1]}{int(m[2]) + 1}", path.read_text(), count=1
        )
        path.write_text(newer)


@pytest.mark.parametrize(
    "name",
    [
        *("study.json", "data.npz", "trials.jsonl", "baselines.jsonl", "trials-finalists.jsonl"),
        *("trials-folds.npz", "nested/folds-2.npz", "nested/1-of-2.jsonl"),
        *("results.json", "model.npz", "best.toml"),
    ],
)
def test_a_newer_format_is_refused_and_left_as_it_is(whole_study, tmp_path, name):
    original, plan, _ = whole_study
    folder = StudyFolder(shutil.copytree(original.path, tmp_path / "study"))
    from_the_future(path := folder.path / name)
    before = path.read_bytes()
    use = {
        "results.json": lambda: stored_verdict(folder),
        "model.npz": lambda: model_of(folder),
        "best.toml": lambda: read_settings("search", path, {}),
    }.get(name, lambda: run_stored(plan, folder.path))

    with pytest.raises(NewerFormatError, match="Upgrade kernelsearch"):
        use()

    assert path.read_bytes() == before
