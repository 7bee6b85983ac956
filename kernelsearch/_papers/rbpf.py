"""The paper on the RBPF kernel: Table 2, and Figures 1 to 6."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import train_test_split

from kernelsearch._data.dataset import Dataset
from kernelsearch._data.named import NAMED_SETS
from kernelsearch._engine.inputs import read_inputs
from kernelsearch._engine.plan import Nesting, folds_for
from kernelsearch._evaluation.folds import Fold
from kernelsearch._kernels.family import Kernel
from kernelsearch._kernels.lookup import find_family
from kernelsearch._papers import findings
from kernelsearch._papers.experiments import (
    Progress,
    read_paper,
    score_listed,
    tune_each_kernel,
    without_advice,
)
from kernelsearch._papers.findings import TOLERANCE, WITHIN, accuracy, percent
from kernelsearch._record.settings import FixedConfig, SearchSettings
from kernelsearch._report.paper import Reproduction, Section, Table, curves, means, surface
from kernelsearch._selection.verdict import Verdict
from kernelsearch._selection.wording import counted

_PROPOSED = "rbpf"
_SHAPES_CENTRE = (0.5, 0.5)

Paper = Mapping[str, Any]
# Accuracies of shape (data sets, kernels), under "paper" and each protocol's name.
Scores = Mapping[str, NDArray[np.float64]]


def as_written(paper: Paper, name: str, n_features: int) -> tuple[Kernel, float]:
    """Return our kernel, and the factor that turns it into the paper's.

    With V = pD, the paper has exp(−r²) / V, (1 + ⟨x, z⟩)^d and ((1 + exp(−ω)) / V)^d.
    """
    V, degree = paper["p"] * n_features, paper["search"]["degree"]
    factor = {"gaussian": 1 / V, "polynomial": 1.0, "rbpf": (2 / V) ** degree}[name]
    return Kernel(find_family(name), 1.0, degree), factor


@without_advice()
def reproduce(datasets: Sequence[str], jobs: int | None, progress: Progress) -> Reproduction:
    paper = read_paper("rbpf", datasets)
    rows: dict[str, list[list[float]]] = {key: [] for key in paper["protocols"]}
    verdicts: dict[str, Verdict] = {}
    for name in paper["data"]:
        for key in paper["protocols"]:
            progress(f"{name}: {key}")
            verdict = run_protocol(paper, key, name, jobs)
            by_kernel = {trial.family: accuracy(trial) for trial in verdict.trials}
            rows[key].append([by_kernel[kernel] for kernel in paper["kernels"]])
            if key == "fair":
                verdicts[name] = verdict
    published = np.divide([data["published"] for data in paper["data"].values()], 100)
    scores = {"paper": published} | {key: np.array(found) for key, found in rows.items()}
    note = (
        f"Every kernel has the same rows, and a search of "
        f"{paper['protocols']['fair']['search']['trials']} trials for gamma and C, by "
        f"{paper['search']['folds']}-fold cross-validation on the training rows."
    )
    fair = findings.fair_section(note, _PROPOSED, paper["kernels"], verdicts)
    summary = [
        f"With the formulas as written, {findings.agreement(scores['as written'], published)}.",
        f"With gamma and C tuned, {findings.agreement(scores['fair'], published)}.",
        findings.with_equal_tuning(fair),
    ]
    sections = [_table(paper, scores), fair, _shapes(paper), *_accuracy_figures(paper, scores)]
    return Reproduction(paper["title"], paper["source"], summary, sections)


def run_protocol(paper: Paper, key: str, name: str, jobs: int | None) -> Verdict:
    """Return a verdict on one trial for each kernel, whose one fold is scored on the test rows."""
    protocol, given = paper["protocols"][key], {"dataset": name, "jobs": jobs}
    keys = paper["search"] | protocol.get("search", {}) | {"kernels": paper["kernels"]}
    settings = SearchSettings.parse(keys | given)
    inputs = read_inputs(settings)
    fold = _split(inputs.dataset, paper["data"][name], settings.seed)
    if "search" in protocol:
        inner = folds_for(inputs.dataset.subset(fold.train), settings)
        return tune_each_kernel(settings, inputs, Nesting([fold], [inner]))
    configs = []
    for family in paper["kernels"]:
        kernel, factor = as_written(paper, family, inputs.dataset.X.shape[1])
        # A factor on the kernel gives the same classifier as that factor on C.
        C, scaling = protocol["C"] * factor, paper["search"]["scaling"]
        configs.append(
            FixedConfig(
                kernel=family, gamma=kernel.gamma, degree=kernel.degree, C=C, scaling=scaling
            )
        )
    listed = settings.model_copy(update={"configs": tuple(configs)})
    return score_listed(listed, replace(inputs, folds=[fold]))


def _split(dataset: Dataset, data: Mapping[str, Any], seed: int) -> Fold:
    in_order = data.get("test_is_last")
    train, test = train_test_split(
        np.arange(len(dataset)),
        test_size=data["test_rows"],
        shuffle=not in_order,
        stratify=None if in_order else dataset.target.values,
        random_state=seed,
    )
    return Fold(train, test)


def _closest(scores: Scores) -> str:
    ours = (key for key in scores if key != "paper")
    return min(ours, key=lambda key: np.nanmean(np.abs(scores[key] - scores["paper"])))


def _table(paper: Paper, scores: Scores) -> Section:
    names, kernels, published = list(paper["data"]), paper["kernels"], scores["paper"]
    proposed = kernels.index(_PROPOSED)
    rows = [
        [name, kernel, *(percent(found[row, column]) for found in scores.values())]
        for row, name in enumerate(names)
        for column, kernel in enumerate(kernels)
    ]
    rows += [
        ["mean", kernel, *(percent(found[:, column].mean()) for found in scores.values())]
        for column, kernel in enumerate(kernels)
    ]

    def wins(found: NDArray[np.float64]) -> str:
        n_wins = (found[:, proposed] >= np.nanmax(found, axis=1)).sum()
        return f"{_PROPOSED} is first, or level with the first, on {n_wins} of {len(names)}"

    distances = {key: np.abs(scores[key] - published) for key in paper["protocols"]}
    closest = _closest(scores)
    sentences = [f"In the paper, {wins(published)}."]
    sentences += [
        f"Under {key!r}, {(apart <= TOLERANCE).sum()} of {apart.size} cells are {WITHIN} of the "
        f"paper, the mean difference is {percent(float(np.nanmean(apart)))} points, and "
        f"{wins(scores[key])}."
        for key, apart in distances.items()
    ]
    sentences.append(f"The protocol that comes closest to the paper is {closest!r}.")
    gaps = dict(zip(names, (scores[closest] - published)[:, proposed], strict=True))
    close = [name for name, gap in gaps.items() if abs(gap) <= TOLERANCE]
    sentences.append(f"Under it, {_PROPOSED} reproduces on {', '.join(close) or 'no data set'}.")
    if far := [f"{name} ({100 * gap:+.1f})" for name, gap in gaps.items() if name not in close]:
        sentences.append(f"It does not on {', '.join(far)}; a plus means that ours is higher.")
    notes = [f"{key!r}: {protocol['note']}" for key, protocol in paper["protocols"].items()]
    notes += [data["note"] for data in paper["data"].values() if "note" in data]
    return Section(
        "Table 2",
        "\n".join(["Accuracy on the test rows, in percent.", *notes]),
        Table(["data", "kernel", *scores], rows, n_labels=2),
        sentences,
    )


def _shapes(paper: Paper) -> Section:
    def values(name: str, points: NDArray[np.float64]) -> NDArray[np.float64]:
        kernel, factor = as_written(paper, name, len(_SHAPES_CENTRE))
        return factor * kernel(points, np.array([_SHAPES_CENTRE]))

    return Section(
        "Figures 1 to 3: the kernels' shapes",
        f"The paper's formulas as written, for two features: k(x, z) at z = {_SHAPES_CENTRE}. "
        "The choice of z is ours.",
        pictures={name: surface(partial(values, name), name) for name in paper["kernels"]},
    )


def _accuracy_figures(paper: Paper, scores: Scores) -> list[Section]:
    def panels(*protocols: str) -> dict[str, dict[str, NDArray[np.float64]]]:
        titled = {"As published": scores["paper"]} | {f"Ours: {p}": scores[p] for p in protocols}
        return {
            title: dict(zip(paper["kernels"], found.T, strict=True))
            for title, found in titled.items()
        }

    sets = [NAMED_SETS[name] for name in paper["data"]]
    pair, subject = panels(_closest(scores)), counted(len(sets), "data set")
    note = (
        "The paper, and the protocol that comes closest. Each data set is a mark, placed by the "
        "counts of our copy. Lines go through the means."
    )
    n_classes = [named.classes for named in sets if named.classes]
    by_classes = curves("classes", n_classes, pair, subject)
    by_features = curves("attributes", [named.features for named in sets], pair, subject)
    by_protocol = means(panels(*paper["protocols"]), subject)
    return [
        Section("Figure 4: accuracy against classes", note, pictures=by_classes),
        Section("Figure 5: accuracy against attributes", note, pictures=by_features),
        Section("Figure 6: mean accuracy", "Over the data sets above.", pictures=by_protocol),
    ]
