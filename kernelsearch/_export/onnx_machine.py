"""A kernel machine's decisions as ONNX nodes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from kernelsearch._export.onnx_nodes import Graph
from kernelsearch._kernels.program import Program
from kernelsearch._learners.machines import program_of
from kernelsearch._svm.machine import Machine

Array = NDArray[np.float64]

_OPERATORS = {
    **{name: name.capitalize() for name in ("exp", "sqrt", "log", "tanh", "add")},
    **{"subtract": "Sub", "multiply": "Mul", "divide": "Div", "power": "Pow"},
    **{"absolute": "Abs", "maximum": "Max", "minimum": "Min"},
}


def decisions_of(graph: Graph, machine: Machine, X: str) -> str:
    """Return the shape (rows, pairs)."""
    program, vectors = program_of(machine.kernel), machine.support_vectors
    n_vectors, n_features = vectors.shape
    if not n_vectors:
        return graph.repeated(machine.intercepts, X)
    graph.check_room(8 * n_vectors * (n_features + len(machine.intercepts)))
    vectors = vectors.toarray() if issparse(vectors) else vectors
    kernel = _formula(graph, program, _BASES[str(machine.kernel.family.base)](graph, X, vectors))
    return graph("Add", graph("MatMul", kernel, machine.pair_weights()), machine.intercepts)


def _formula(graph: Graph, program: Program, base: str) -> str:
    results: list[Any] = [base]
    for operation, operands, value in program.steps[1:]:
        if operation == "constant":
            results.append(value)
        else:
            results.append(graph(_OPERATORS[operation], *(results[index] for index in operands)))
    return results[-1]


def _dot(graph: Graph, X: str, vectors: Array) -> str:
    return graph("MatMul", X, vectors.T)


def _summed_norms(graph: Graph, X: str, vectors: Array) -> str:
    return graph("Add", graph("ReduceSumSquare", X, [1]), np.square(vectors).sum(axis=1))


def _sqeuclidean(graph: Graph, X: str, vectors: Array) -> str:
    # The expansion of a squared distance loses digits far from the origin.
    origin = vectors.mean(axis=0)
    X, vectors = graph("Sub", X, origin), vectors - origin
    squares = graph("Sub", _summed_norms(graph, X, vectors), _dot(graph, X, 2 * vectors))
    return graph("Max", squares, 0.0)


def _euclidean(graph: Graph, X: str, vectors: Array) -> str:
    return graph("Sqrt", _sqeuclidean(graph, X, vectors))


def _tanimoto(graph: Graph, X: str, vectors: Array) -> str:
    dots = _dot(graph, X, vectors)
    union = graph("Sub", _summed_norms(graph, X, vectors), dots)
    return graph("Where", graph("Equal", union, 0.0), 1.0, graph("Div", dots, union))


def _manhattan(graph: Graph, X: str, vectors: Array) -> str:
    """Take a row at a time: broadcasting all would hold rows × vectors × features values."""

    def distances(body: Graph, row: str) -> str:
        return body("ReduceL1", body("Sub", vectors, row), [1], keepdims=0)

    return graph.by_row(X, distances)


def _chi2(graph: Graph, X: str, vectors: Array) -> str:
    def distances(body: Graph, row: str) -> str:
        stored = body("Identity", vectors)
        differences = body("Sub", stored, row)
        sums = body("Max", body("Add", stored, row), np.finfo(np.float64).tiny)
        terms = body("Div", body("Mul", differences, differences), sums)
        return body("ReduceSum", terms, [1], keepdims=0)

    return graph.by_row(X, distances)


# Each gives its value between every row and every support vector.
_BASES: dict[str, Callable[[Graph, str, Array], str]] = {
    "dot": _dot,
    "sqeuclidean": _sqeuclidean,
    "euclidean": _euclidean,
    "manhattan": _manhattan,
    "tanimoto": _tanimoto,
    "chi2": _chi2,
}
