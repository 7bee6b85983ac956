"""A learner and a transform that the package has never heard of, from the search to MLflow."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import shuffle

from kernelsearch._data.target import Outputs
from kernelsearch._engine.run import run_study
from kernelsearch._errors import KernelSearchWarning
from kernelsearch._evaluation.toolkit import Toolkit
from kernelsearch._learners.config import Span
from kernelsearch._learners.contract import Fitted, Learner
from kernelsearch._record.folder import StudyFolder
from kernelsearch._record.opening import in_folder
from kernelsearch._search.space import Space
from kernelsearch._transforms.contract import Stage
from kernelsearch._transforms.geometry import Plain
from tests.support import blobs, make_plan


class Neighbours(Learner):
    axes = (Span("k", 1, 25, openings=(1, 5, 15), is_whole=True),)

    def fit(self, train, config, limits):
        return Fitted(
            Votes(KNeighborsClassifier(config["k"]).fit(train.X, train.target.values)), train
        )


@dataclass
class Votes:
    estimator: KNeighborsClassifier

    def outputs(self, X):
        return Outputs.from_probabilities(self.estimator.predict_proba(X))


@dataclass
class BestColumns:
    """Keeps the three columns that say most about the labels, and notes the labels that it saw."""

    seen: list = field(default_factory=list)

    def fit(self, rows):
        self.seen.append(rows.target.values)
        return (Keep(np.sort(np.argsort(-f_classif(rows.X, rows.target.values)[0])[:3])),)


@dataclass
class Keep:
    columns: np.ndarray

    def apply(self, X):
        return X[:, self.columns]


def test_they_are_searched_judged_and_logged(store, workdir):
    rng = np.random.default_rng(0)
    X, y = shuffle(*blobs(120), random_state=0)
    X = np.c_[X, rng.normal(size=(120, 30))]
    plan, selection = make_plan(X, y, trials=10, scaling="standard", tracking=True), BestColumns()
    stages = (*plan.toolkit.stages, Stage("columns", {"all": Plain(), "best": selection}))
    plan = replace(plan, space=Space(plan.task, Toolkit(stages, (Neighbours("neighbours"),))))
    folder = StudyFolder(workdir / "neighbours")

    with pytest.warns(KernelSearchWarning, match="holds a Keep, so it cannot be saved"):
        outcome = run_study(plan, partial(in_folder, folder.path))

    verdict, folds = outcome.verdict, plan.task.folds
    best = verdict.best.config
    same = make_pipeline(StandardScaler(), SelectKBest(k=3), KNeighborsClassifier(best["k"]))
    assert (best["learner"], best["columns"]) == ("neighbours", "best")
    assert verdict.best.fold_scores == pytest.approx(cross_val_score(same, X, y, cv=folds))
    assert verdict.estimate.low < verdict.best.cv_score < verdict.estimate.high
    assert (outcome.model.outputs(X).predictions == same.fit(X, y).predict(X)).all()
    assert set(list(verdict.importance)[:3]) == {"x0", "x1", "x2"}
    assert "neighbours" in folder.report_file.read_text()

    # It is fitted once on placeholders, to set ranges, once in each fold, and last on all rows.
    placeholders, *in_folds, last = (labels.tolist() for labels in selection.seen)
    assert placeholders == [row % 3 for row in range(len(placeholders))]
    assert sorted(in_folds) == sorted(y[train].tolist() for train, _ in folds)
    assert last == y.tolist()

    parent, children = store.check(folder)
    assert parent.data.metrics["estimate"] == verdict.estimate.score
    logged = children[verdict.best.number].data
    assert logged.params.items() >= {"learner": "neighbours", "columns": "best"}.items()
    assert (logged.metrics["k"], logged.metrics["cv_score"]) == (best["k"], verdict.best.cv_score)
