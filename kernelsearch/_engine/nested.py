"""Nested cross-validation: the whole search again, inside each outer fold."""

import warnings
from dataclasses import replace

from kernelsearch._data.dataset import take_rows
from kernelsearch._data.target import Outputs
from kernelsearch._engine.plan import Nesting, Plan
from kernelsearch._engine.search import Search
from kernelsearch._engine.watch import OutOfTime, Watch
from kernelsearch._errors import KernelSearchWarning, collecting_warnings
from kernelsearch._evaluation.task import Task
from kernelsearch._record.store import Store


def search_nested(plan: Plan, store: Store, watch: Watch) -> tuple[Task, list[Outputs]]:
    """Return the outer task, and each fold's outputs from a model that never saw its rows."""
    nesting, dataset, outputs = _kept(plan, store), plan.task.dataset, []
    n_folds = len(nesting.outer)
    for number, (fold, inner) in enumerate(zip(nesting.outer, nesting.inner, strict=True), start=1):
        part = plan.with_task(dataset=dataset.subset(fold.train), folds=inner)
        part = replace(part, nesting=None, test=None, grace=0.0)
        with (
            # What an inner model warns of does not concern the study's own.
            collecting_warnings(),
            warnings.catch_warnings(action="ignore", category=KernelSearchWarning),
            Search(part, store, watch, f"nested/{number}-of-{n_folds}") as search,
        ):
            search.trials = [trial for trial in search.trials if trial.number < plan.n_trials]
            search.run_trials(f"Nested search {number} of {n_folds}")
            if search.n_remaining:
                raise OutOfTime
            model = search.fitter.model(search.choice(search.finalists() or search.scored()))
        outputs.append(model.outputs(take_rows(dataset.X, fold.validation)))
    return replace(plan.task, folds=nesting.outer), outputs


def _kept(plan: Plan, store: Store) -> Nesting:
    """Return the nesting that the store's journals belong to."""
    assert plan.nesting is not None
    outer, inner = plan.nesting.outer, plan.nesting.inner
    planned = {"": outer} | {f"inner_{index}_": folds for index, folds in enumerate(inner)}
    kept = store.keep_folds(f"nested/folds-{len(outer)}", lambda: planned)
    return Nesting(kept[""], [kept[f"inner_{index}_"] for index in range(len(outer))])
