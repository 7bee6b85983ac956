"""The papers' study files, run on the machinery of a study but without its folder."""

import tomllib
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from importlib.resources import files
from typing import Any

from kernelsearch._errors import unknown_name
from kernelsearch._evaluation.aggregate import Candidate, aggregate
from kernelsearch._evaluation.task import Task
from kernelsearch._evaluation.trial import Trial
from kernelsearch._search.loop import run_trials
from kernelsearch._search.workers import Threads
from kernelsearch._selection.verdict import require_ranked
from kernelsearch._studies.nested import Nesting
from kernelsearch._studies.plan import Plan

Progress = Callable[[str], None]


def read_paper(name: str, datasets: Sequence[str] = ()) -> dict[str, Any]:
    """Return a paper's study file, with only ``datasets`` in its ``data`` if any are named."""
    paper = tomllib.loads((files(__package__) / f"{name}.toml").read_text(encoding="utf-8"))
    for dataset in datasets:
        if dataset not in paper["data"]:
            raise unknown_name("data set", dataset, paper["data"])
    paper["data"] = {key: v for key, v in paper["data"].items() if key in datasets or not datasets}
    return paper


def trials_of(plan: Plan, task: Task) -> list[Trial]:
    with closing(Threads(task, jobs=plan.settings.jobs)) as threads:
        trials = run_trials(
            task, plan.strategy(task), threads, n_trials=plan.n_trials, in_flight=plan.in_flight
        )
        return sorted(trials, key=lambda trial: trial.number)


def tune_each_kernel(plan: Plan, nesting: Nesting) -> list[Trial]:
    """Give each family a search of its own on each outer fold's training rows.

    Return a trial for each family, in which every outer fold is scored by that fold's winner.
    Its ``config`` is the last fold's.
    """
    trials = []
    for number, family in enumerate(plan.space.families):
        alone = replace(plan, space=replace(plan.space, families=(family,)))
        configs = [require_ranked(trials_of(alone, task))[0].config for task in nesting.inner]
        winners = [Candidate(number, config, plan.space.kernel(config), {}) for config in configs]
        with closing(Threads(nesting.outer, jobs=plan.settings.jobs)) as threads:
            scorings = [threads.submit(winner, fold) for fold, winner in enumerate(winners)]
            results = [scoring.result() for scoring in scorings]
        trials.append(aggregate(nesting.outer, winners[-1], results))
    return trials
