"""Each kind of ``Part`` as ONNX nodes. To export a new kind, register a function for it."""

from collections.abc import Iterable, Sequence
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

from kernelsearch._errors import KernelSearchError
from kernelsearch._export.onnx_machine import decisions_of
from kernelsearch._export.onnx_nodes import DOUBLE, Graph
from kernelsearch._learners.machines import ABSENT_SCORE, Constant, ValueMachine, VotingMachine
from kernelsearch._model.calibration import Calibrated
from kernelsearch._model.cells import Cells, Partition
from kernelsearch._model.chain import Chain
from kernelsearch._model.coupling import MAX_LOG_ODDS, Coupled
from kernelsearch._model.links import ClassLink, Link
from kernelsearch._svm.voting import pairs_by_class
from kernelsearch._transforms.steps import Affine, Encode, Interpolate, Stretch

# The code of a gap among categories.
GAP_CODE = -2


class Answer(NamedTuple):
    """The names of a predictor's outputs. ``scores`` has a column for each class, even of two."""

    predictions: str
    scores: str | None = None


@singledispatch
def nodes_of(part: object, graph: Graph, X: str) -> Any:
    """Return the name of a step's features, or a predictor's ``Answer``."""
    raise KernelSearchError(f"ONNX cannot hold a {type(part).__name__}. Use --format model.")


def linked(
    link: Link, graph: Graph, answers: Sequence[Answer], weights: Sequence[float]
) -> tuple[str, str | None]:
    """Return a model's predictions, and for classes their probabilities."""

    def mean(values: Iterable[str]) -> str:
        return graph("Sum", *(graph("Mul", x, w) for x, w in zip(values, weights, strict=True)))

    if not isinstance(link, ClassLink):
        return mean(answer.predictions for answer in answers), None
    probabilities = mean(graph("Softmax", answer.scores) for answer in answers)
    if link.preferences is None:
        return answers[0].predictions, probabilities
    return _highest(graph, graph("Mul", probabilities, link.preferences)), probabilities


@nodes_of.register
def _encode(step: Encode, graph: Graph, X: str) -> str:
    blocks = []
    if len(step.numeric):
        values = graph("Gather", X, step.numeric, axis=1)
        blocks.append(graph("Where", graph("IsNaN", values), step.fill, values))
    if len(step.indicator_columns):
        codes = graph("Gather", X, step.indicator_columns, axis=1)
        wanted = np.nan_to_num(step.indicator_codes, nan=GAP_CODE)
        blocks.append(graph("Cast", graph("Equal", codes, wanted), to=DOUBLE))
    return graph("Concat", *blocks, axis=1)


@nodes_of.register
def _affine(step: Affine, graph: Graph, X: str) -> str:
    return graph("Div", graph("Sub", X, step.center), step.spread)


@nodes_of.register
def _interpolate(step: Interpolate, graph: Graph, X: str) -> str:
    n_features, n_knots = step.knots.shape
    if not n_features:
        return X
    values = graph("Slice", X, [0], [n_features], [1])
    others = graph("Slice", X, [n_features], [np.iinfo(np.int64).max], [1])
    # Bisect for the last knot that is not above each value, among all features' knots in a row.
    knots, firsts = graph("Identity", step.knots.ravel()), np.arange(n_features) * n_knots
    found: Any = firsts
    for power in reversed(range(n_knots.bit_length())):
        tried = graph("Min", graph("Add", found, 2**power), firsts + n_knots - 1)
        found = graph("Where", graph("Less", values, graph("Gather", knots, tried)), found, tried)
    rises, runs = (np.diff(x, append=x[:, -1:]).ravel() for x in (step.levels, step.knots))
    slopes = np.divide(rises, runs, out=np.zeros_like(rises), where=runs > 0)
    beyond = graph("Max", graph("Sub", values, graph("Gather", knots, found)), 0.0)
    climbed = graph("Mul", beyond, graph("Gather", slopes, found))
    levels = graph("Add", graph("Gather", step.levels.ravel(), found), climbed)
    return graph("Concat", levels, others, axis=1)


@nodes_of.register
def _stretch(step: Stretch, graph: Graph, X: str) -> str:
    along = graph("MatMul", X, step.directions.T * (step.factors - 1))
    return graph("Add", X, graph("MatMul", along, step.directions))


@nodes_of.register
def _chain(chain: Chain, graph: Graph, X: str) -> Answer:
    return nodes_of(chain.predictor, graph, _after(chain.steps, graph, X))


@nodes_of.register
def _value_machine(predictor: ValueMachine, graph: Graph, X: str) -> Answer:
    decisions = graph("Squeeze", decisions_of(graph, predictor.machine, X), [1])
    return Answer(graph("Add", graph("Mul", decisions, predictor.spread), predictor.center))


@nodes_of.register
def _voting_machine(predictor: VotingMachine, graph: Graph, X: str) -> Answer:
    decisions, classes = decisions_of(graph, predictor.machine, X), predictor.classes
    pairs = pairs_by_class(len(classes))
    is_first = predictor.machine.pairs[0][pairs] == np.arange(len(classes))[:, None]
    # Of two classes, each gets half of the one score between them.
    signs = np.where(is_first, 1.0, -1.0) / (2 if predictor.n_classes == 2 else 1)
    against_rivals = graph("Mul", graph("Gather", decisions, pairs, axis=1), signs)
    leads = graph("ReduceMin", against_rivals, [2], keepdims=0)
    places = np.eye(predictor.n_classes)[classes]
    scores = graph("Add", graph("MatMul", leads, places), ABSENT_SCORE * (1 - places.sum(axis=0)))
    return Answer(_vote(predictor, graph, decisions), scores)


@nodes_of.register
def _coupled(predictor: Coupled, graph: Graph, X: str) -> Answer:
    machine = predictor.voting.machine
    decisions = decisions_of(graph, machine, X)
    log_odds = graph("Add", graph("Mul", decisions, predictor.slopes), predictor.offsets)
    odds = graph("Exp", graph("Clip", log_odds, -MAX_LOG_ODDS, MAX_LOG_ODDS))
    first, second = np.eye(machine.n_classes)[machine.pairs]
    against = graph("MatMul", graph("Div", 1.0, odds), first), graph("MatMul", odds, second)
    scores = graph("Neg", graph("Log", graph("Sum", *against, 1.0)))
    return Answer(_vote(predictor.voting, graph, decisions), scores)


@nodes_of.register
def _constant(predictor: Constant, graph: Graph, X: str) -> Answer:
    scores = predictor.outputs(np.empty((1, 0))).by_class()[:, 0]
    return Answer(graph.repeated(predictor.label, X), graph.repeated(scores, X))


@nodes_of.register
def _calibrated(predictor: Calibrated, graph: Graph, X: str) -> Answer:
    predictions, scores = nodes_of(predictor.predictor, graph, X)
    scaled = graph("Mul", scores, float(predictor.calibration.slope))
    return Answer(predictions, graph("Add", scaled, predictor.calibration.offsets))


@nodes_of.register
def _partition(partition: Partition, graph: Graph, X: str) -> str:
    dots = graph("MatMul", _after(partition.steps, graph, X), 2 * partition.centres.T)
    return _highest(graph, graph("Sub", dots, np.square(partition.centres).sum(axis=1)))


@nodes_of.register
def _cells(cells: Cells, graph: Graph, X: str) -> Answer:
    """Each predictor gets only the rows of its cell, and the answers are put back in order."""
    cell_of, members, answers = nodes_of(cells.partition, graph, X), [], []
    for cell, predictor in enumerate(cells.predictors):
        members.append(graph("Squeeze", graph("NonZero", graph("Equal", cell_of, cell)), [0]))
        answers.append(nodes_of(predictor, graph, graph("Gather", X, members[-1])))
    rows = graph("Unsqueeze", graph("Concat", *members, axis=0), [1])
    joined = [graph("Concat", *names, axis=0) for names in zip(*answers, strict=True) if names[0]]
    return Answer(*(graph("ScatterND", values, rows, values) for values in joined))


def _after(steps: Iterable[object], graph: Graph, X: str) -> str:
    for step in steps:
        X = nodes_of(step, graph, X)
    return X


def _vote(predictor: VotingMachine, graph: Graph, decisions: str) -> str:
    first, second = np.eye(len(predictor.classes))[predictor.machine.pairs]
    wins = graph("Cast", graph("Greater", decisions, 0.0), to=DOUBLE)
    votes = graph("Add", graph("MatMul", wins, first - second), second.sum(axis=0))
    return graph("Gather", predictor.classes, _highest(graph, votes))


def _highest(graph: Graph, values: str) -> str:
    return graph("ArgMax", values, axis=1, keepdims=0)
