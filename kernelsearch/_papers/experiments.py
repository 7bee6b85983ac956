"""The papers' study files, and the two kinds of experiment that they ask of the engine."""

import tomllib
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.resources import files
from typing import Any

from kernelsearch._data.target import Outputs
from kernelsearch._engine.inputs import Inputs
from kernelsearch._engine.nested import search_nested
from kernelsearch._engine.plan import Nesting, plan_study
from kernelsearch._engine.run import run_study
from kernelsearch._engine.watch import Observer, Watch
from kernelsearch._errors import KernelSearchWarning, unknown_name
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import Trial
from kernelsearch._learners.config import Config
from kernelsearch._record.settings import AnySettings, SearchSettings
from kernelsearch._record.store import MemoryStore
from kernelsearch._selection.choice import Rule
from kernelsearch._selection.verdict import Scored, Verdict, judge

Progress = Callable[[str], None]


def read_paper(name: str, datasets: Sequence[str] = ()) -> dict[str, Any]:
    """Return a paper's study file, with only ``datasets`` in its ``data`` if any are named."""
    paper = tomllib.loads((files(__package__) / f"{name}.toml").read_text(encoding="utf-8"))
    for dataset in datasets:
        if dataset not in paper["data"]:
            raise unknown_name("data set", dataset, paper["data"])
    paper["data"] = {key: v for key, v in paper["data"].items() if key in datasets or not datasets}
    return paper


@contextmanager
def without_advice() -> Iterator[None]:
    """Silence the engine's warnings, which advise settings that a paper's protocol has fixed."""
    with warnings.catch_warnings(action="ignore", category=KernelSearchWarning):
        yield


def score_listed(settings: AnySettings, inputs: Inputs) -> Verdict:
    """Score a sweep's grid, or a list of configs."""
    alone = settings.model_copy(update={"baselines": False, "tracking": False})
    return run_study(plan_study(alone, inputs)).verdict


def tune_each_kernel(settings: SearchSettings, inputs: Inputs, nesting: Nesting) -> Verdict:
    """Give each family a search of its own on each outer fold's training rows."""
    outputs = {}
    for kernel in settings.kernels:
        alone = settings.model_copy(update={"kernels": (kernel,), "nested": None})
        plan = replace(plan_study(alone, replace(inputs, folds=nesting.outer)), nesting=nesting)
        outer, by_fold = search_nested(plan, MemoryStore(), Watch(Observer()))
        outputs[kernel] = Outputs.join(by_fold)
    return judge_kernels(outer, outputs)


def judge_kernels(task: Task, by_kernel: Mapping[str, Outputs]) -> Verdict:
    """Compare the families as if each were one trial, with these out-of-fold outputs."""
    trials = []
    for number, (kernel, outputs) in enumerate(by_kernel.items()):
        fold_scores = task.fold_scores(outputs)
        trials.append(
            Trial(
                number,
                Config(kernel=kernel),
                "complete",
                fold_scores=fold_scores,
                cv_score=task.cv_score(fold_scores, outputs),
                outputs=outputs,
            )
        )
    return judge(Scored(task, trials), Rule())
