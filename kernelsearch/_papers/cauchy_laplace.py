"""The paper on the Cauchy-Laplace product kernel: Tables 1 to 3, and what follows from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.dataset import Dataset
from kernelsearch._data.target import Classes
from kernelsearch._engine.inputs import Inputs, labels_of, read_inputs
from kernelsearch._engine.plan import plan_study
from kernelsearch._errors import KernelSearchError
from kernelsearch._papers import findings
from kernelsearch._papers.experiments import (
    Progress,
    read_paper,
    score_listed,
    tune_each_kernel,
    without_advice,
)
from kernelsearch._papers.findings import TOLERANCE, WITHIN, accuracy, percent
from kernelsearch._record.settings import SearchSettings, SweepSettings
from kernelsearch._report.paper import Reproduction, Section, Table, curves
from kernelsearch._selection.grid import gamma_table
from kernelsearch._selection.verdict import Verdict

_PROPOSED = "cauchy_laplace"
_DIABETES_SHAPE = 768, 8, 2

Paper = Mapping[str, Any]


@dataclass(frozen=True)
class Sweep:
    """Accuracies and bends by kernel, with a value for each gamma. The paper gives no bends."""

    title: str
    scores: dict[str, NDArray[np.float64]]
    bends: dict[str, NDArray[np.float64]] | None = None

    @property
    def lead(self) -> float:
        """The product kernel's best score minus the Gaussian's."""
        return float(np.nanmax(self.scores[_PROPOSED]) - np.nanmax(self.scores["gaussian"]))


@without_advice()
def reproduce(
    datasets: Sequence[str], diabetes: Path | None, jobs: int | None, progress: Progress
) -> Reproduction:
    paper = read_paper(
        "cauchy-laplace", [*datasets, "diabetes"] if datasets and diabetes else datasets
    )
    sources = {name: name for name in paper["data"]}
    sections = []
    if diabetes:
        sources["diabetes"] = str(diabetes.absolute())
    elif sources.pop("diabetes", None):
        note = "Skipped: UCI withdrew this data. If you have a copy, pass it to --diabetes."
        sections.append(Section("Table 1: diabetes", note))
    sweeps = {}
    verdicts: dict[str, Verdict] = {}
    for name, source in sources.items():
        given = {"dataset": source, "task": "classification", "jobs": jobs}
        if name == "diabetes":
            _check_diabetes(read_inputs(SearchSettings.parse(given)), progress)
        progress(f"{name}: the paper's table")
        sweeps[name] = run_sweeps(paper, name, given)
        sections.append(_table(paper, name, sweeps[name]))
        progress(f"{name}: the fair comparison")
        verdicts |= _compare_fairly(paper, name, given)
    summary = []
    if sources:
        fair, kernels = paper["fair"], paper["sweep"]["kernels"]
        note = (
            f"Nested cross-validation with {fair['nested']} outer folds. In each, every kernel "
            f"gets a search of {fair['trials']} trials for gamma, C and the scaling, by "
            f"{fair['folds']}-fold cross-validation on the training rows."
        )
        sections.append(_like_for_like(paper, sweeps))
        sections.append(findings.fair_section(note, _PROPOSED, kernels, verdicts))
        summary = [_agreement(paper, sweeps), findings.with_equal_tuning(sections[-1])]
    return Reproduction(paper["title"], paper["source"], summary, sections)


def run_sweeps(paper: Paper, name: str, given: Mapping[str, Any]) -> dict[str, Sweep]:
    """Return the published table under ``paper``, and ours under each protocol's name."""
    data = paper["data"][name]
    published = {kernel: np.divide(scores, 100) for kernel, scores in data["published"].items()}
    sweeps = {"paper": Sweep("the paper", published)}
    for key, protocol in paper["protocols"].items():
        settings = SweepSettings.parse(paper["sweep"] | {"scaling": protocol["scaling"], **given})
        inputs = read_inputs(settings)
        if protocol["merge_classes"]:
            inputs = _merged(inputs, data.get("merge", {}))
        table = gamma_table(score_listed(settings, inputs).trials)
        columns = {k: [row[k] for row in table.rows.values()] for k in table.kernels}
        scaling = "unscaled" if protocol["scaling"] == "none" else protocol["scaling"]
        sweeps[key] = Sweep(
            f"{scaling}, {_n_classes(inputs.dataset)} classes",
            {k: np.array([accuracy(t) for t in trials]) for k, trials in columns.items()},
            {
                k: np.array([t.bend if t else np.nan for t in trials])
                for k, trials in columns.items()
            },
        )
    return sweeps


def _check_diabetes(inputs: Inputs, progress: Progress) -> None:
    """Refuse another table, and pass on what is doubtful in this one."""
    dataset = inputs.dataset
    if (shape := (*dataset.X.shape, _n_classes(dataset))) != _DIABETES_SHAPE:
        described = "{} rows, {} features and {} classes".format
        raise KernelSearchError(
            f"The file given to --diabetes has {described(*shape)}, but the paper's data has "
            f"{described(*_DIABETES_SHAPE)}. For another table, use 'kernelsearch sweep'."
        )
    for warning in inputs.warnings:
        progress(f"Warning: {warning}")


def _n_classes(dataset: Dataset) -> int:
    return len(np.unique(dataset.target.values))


def _merged(inputs: Inputs, new_labels: Mapping[str, str]) -> Inputs:
    target = inputs.dataset.target
    assert isinstance(target, Classes)
    renamed = [new_labels.get(label, label) for label in target.classes]
    classes, codes = np.unique(renamed, return_inverse=True)
    merged = Classes(target.name, codes[target.values], tuple(classes.tolist()))
    dataset = replace(inputs.dataset, target=merged)
    return Inputs(dataset, labels_of(dataset))


def _compare_fairly(paper: Paper, name: str, given: Mapping[str, Any]) -> dict[str, Verdict]:
    settings = SearchSettings.parse(paper["fair"] | {"kernels": paper["sweep"]["kernels"], **given})
    as_read = read_inputs(settings)
    variants = {name: as_read}
    if merge := paper["data"][name].get("merge"):
        both = as_read, _merged(as_read, merge)
        variants = {f"{name} in {_n_classes(inputs.dataset)} classes": inputs for inputs in both}
    verdicts = {}
    for title, inputs in variants.items():
        nesting = plan_study(settings, inputs).nesting
        assert nesting is not None
        verdicts[title] = tune_each_kernel(settings, inputs, nesting)
    return verdicts


def _agreement(paper: Paper, sweeps: Mapping[str, Mapping[str, Sweep]]) -> str:
    ours, published = [], []
    for by_protocol in sweeps.values():
        for kernel, protocol in paper["closest"].items():
            ours.append(by_protocol[protocol].scores[kernel])
            published.append(by_protocol["paper"].scores[kernel])
    return f"With each kernel under its closest protocol, {findings.agreement(ours, published)}."


def _table(paper: Paper, name: str, sweeps: Mapping[str, Sweep]) -> Section:
    data, gammas = paper["data"][name], paper["sweep"]["gamma"]
    columns, sentences = {"gamma": [f"{gamma:g}" for gamma in gammas]}, []
    for kernel, protocol in paper["closest"].items():
        published, ours = sweeps["paper"].scores[kernel], sweeps[protocol].scores[kernel]
        columns[f"{kernel}\npaper"] = list(map(percent, published))
        columns[f"{kernel}\nours"] = list(map(percent, ours))
        distances = np.abs(ours - published)
        n_close = (distances <= TOLERANCE).sum()
        outcome = "reproduces" if n_close == len(gammas) else "reproduces in part"
        sentences.append(
            f"The {kernel} column {outcome if n_close else 'does not reproduce'} "
            f"({sweeps[protocol].title}): {n_close} of {len(gammas)} cells are {WITHIN}, and the "
            f"largest difference is {percent(np.nanmax(distances))}."
        )
    note = (
        f"Accuracy in percent at C = {paper['sweep']['C']}, by stratified "
        f"{paper['sweep']['folds']}-fold cross-validation. Each of our columns has the protocol "
        "that comes closest, so they cannot be compared with each other. With minmax, features "
        f"are scaled to [0, 1]. {data.get('note', '')}"
    )
    panels = {
        "As published" if key == "paper" else f"Ours: {sweep.title}": sweep.scores
        for key, sweep in sweeps.items()
    }
    return Section(
        f"Table {data['table']}: {name}",
        note.strip(),
        Table(list(columns), [list(row) for row in zip(*columns.values(), strict=True)]),
        sentences,
        curves("gamma", gammas, panels, name),
    )


def _like_for_like(paper: Paper, sweeps: Mapping[str, Mapping[str, Sweep]]) -> Section:
    kernels, rows, sentences = paper["sweep"]["kernels"], [], []
    steadiest, least_bent, n_ours = 0, 0, 0
    for name, by_protocol in sweeps.items():
        published, *ours = by_protocol.values()
        for sweep in by_protocol.values():
            ranges = {k: (np.nanmin(s), np.nanmax(s)) for k, s in sweep.scores.items()}
            cells = [" to ".join(map(percent, ranges[kernel])) for kernel in kernels]
            bends = ""
            if sweep.bends:
                at_best = {k: sweep.bends[k][np.nanargmax(sweep.scores[k])] for k in kernels}
                at_best[_PROPOSED] = sweep.bends[_PROPOSED][0]
                bends = " / ".join(f"{bend:.2f}" for bend in at_best.values())
                least_bent += min(kernels, key=at_best.__getitem__) == _PROPOSED
                steadiest += min(kernels, key=lambda k: np.ptp(sweep.scores[k])) == _PROPOSED
                n_ours += 1
            rows.append([name, sweep.title, *cells, bends])
        leads = " and ".join(f"{100 * sweep.lead:+.1f} ({sweep.title})" for sweep in ours)
        sentences.append(
            f"On {name}, the product kernel's best minus the Gaussian's best is "
            f"{100 * published.lead:+.1f} points in the paper; with one protocol for both "
            f"it is {leads}."
        )
    sentences += [
        f"The product kernel's accuracy depends least on gamma in {steadiest} of {n_ours} sweeps.",
        f"At the smallest gamma, it bends less than both others at their best in {least_bent} of "
        f"{n_ours}. Its Cauchy factor keeps a fixed width, however small gamma is.",
    ]
    return Section(
        "One protocol for all three kernels",
        "The lowest and highest accuracy over gamma. A bend says how far a model's decision "
        "function is from a straight one, which has 0. The bends are the other kernels' at their "
        "best gamma, and the product kernel's at the smallest.",
        Table(["data", "protocol", *kernels, "bends"], rows, n_labels=2),
        sentences,
    )
