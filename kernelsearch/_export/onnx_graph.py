"""The whole pipeline as standard ONNX operators, in double precision."""

import json
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from kernelsearch import __version__
from kernelsearch._data.cells import GAPS
from kernelsearch._data.preprocessing import Preprocessor
from kernelsearch._data.schema import Column, Schema
from kernelsearch._model.calibration import MAX_LOG_ODDS
from kernelsearch._model.file import program_of
from kernelsearch._model.model import ModelParts
from kernelsearch._svm.machine import Machine

_OPSETS = [helper.make_opsetid("", 20), helper.make_opsetid("ai.onnx.ml", 3)]
_OPERATORS = {
    **{name: name.capitalize() for name in ("exp", "sqrt", "log", "tanh", "add")},
    **{"subtract": "Sub", "multiply": "Mul", "divide": "Div", "power": "Pow"},
    **{"absolute": "Abs", "maximum": "Max", "minimum": "Min"},
}
_GAP_CODE, _UNSEEN_CODE = -2, -1
_DOUBLE = TensorProto.DOUBLE


class _Graph:
    """Collects nodes. An operand is the name of a value, or else a constant."""

    def __init__(self, prefix: str) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._prefix = prefix

    def __call__(self, operator: str, *operands: Any, output: str = "", **attributes: Any) -> str:
        inputs = [x if isinstance(x, str) else self._constant(x) for x in operands]
        output = output or f"{self._prefix}/{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        name = f"{self._prefix}/constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def takes_one_matrix(schema: Schema) -> bool:
    return all(column.categories is None for column in schema.columns)


def build_onnx(parts: ModelParts) -> onnx.ModelProto:
    graph, machine = _Graph("kernelsearch"), parts.classifier.machine
    inputs, coded = _inputs(graph, parts.schema)
    features = _features(graph, coded, parts.classifier.preprocessor)
    kernel = _kernel(graph, _base(graph, features, machine), machine)
    decisions = graph("Add", graph("MatMul", kernel, machine.pair_weights()), machine.intercepts)
    label, probabilities = (_free_name(name, inputs) for name in ("prediction", "probabilities"))

    first, second = np.eye(machine.n_classes)[machine.pairs]
    wins = graph("Cast", graph("Greater", decisions, 0.0), to=_DOUBLE)
    votes = graph("Add", graph("MatMul", wins, first - second), second.sum(axis=0))
    graph("Gather", parts.labels, graph("ArgMax", votes, axis=1, keepdims=0), output=label)

    calibration = parts.calibration
    log_odds = graph("Add", graph("Mul", decisions, calibration.slopes), calibration.offsets)
    odds = graph("Exp", graph("Clip", log_odds, -MAX_LOG_ODDS, MAX_LOG_ODDS))
    against = graph(
        "Add", graph("MatMul", graph("Div", 1.0, odds), first), graph("MatMul", odds, second)
    )
    shares = graph("Div", 1.0, graph("Add", against, 1.0))
    graph("Div", shares, graph("ReduceSum", shares, [1]), output=probabilities)

    label_type = helper.np_dtype_to_tensor_dtype(parts.labels.dtype)
    outputs = [
        helper.make_tensor_value_info(label, label_type, ["rows"]),
        helper.make_tensor_value_info(probabilities, _DOUBLE, ["rows", machine.n_classes]),
    ]
    model = helper.make_model_gen_version(
        helper.make_graph(graph.nodes, str(parts.config), inputs, outputs, graph.constants),
        opset_imports=_OPSETS,
        producer_name="kernelsearch",
        producer_version=__version__,
    )
    names = {"columns": [c.name for c in parts.schema.columns], "classes": parts.labels.tolist()}
    helper.set_model_props(model, {key: json.dumps(value) for key, value in names.items()})
    return model


def _free_name(name: str, inputs: list[onnx.ValueInfoProto]) -> str:
    is_taken = any(value.name == name for value in inputs)
    return _free_name(f"{name}_", inputs) if is_taken else name


def _inputs(graph: _Graph, schema: Schema) -> tuple[list[onnx.ValueInfoProto], str]:
    """Return the inputs, and their coded matrix."""
    if takes_one_matrix(schema):
        return [helper.make_tensor_value_info("X", _DOUBLE, ["rows", len(schema.columns)])], "X"
    inputs = [
        helper.make_tensor_value_info(
            column.name, _DOUBLE if column.categories is None else TensorProto.STRING, ["rows", 1]
        )
        for column in schema.columns
    ]
    return inputs, graph("Concat", *(_coded(graph, column) for column in schema.columns), axis=1)


def _coded(graph: _Graph, column: Column) -> str:
    if column.categories is None:
        return column.name
    gaps = sorted({*GAPS, *(gap.upper() for gap in GAPS), "NaN"})
    codes = dict.fromkeys(gaps, _GAP_CODE) | {text: i for i, text in enumerate(column.categories)}
    coded = graph(
        "LabelEncoder",
        column.name,
        domain="ai.onnx.ml",
        keys_strings=list(codes),
        values_int64s=list(codes.values()),
        default_int64=_UNSEEN_CODE,
    )
    return graph("Cast", coded, to=_DOUBLE)


def _features(graph: _Graph, coded: str, preprocessor: Preprocessor) -> str:
    blocks = []
    if len(preprocessor.numeric):
        values = graph("Gather", coded, preprocessor.numeric, axis=1)
        filled = graph("Where", graph("IsNaN", values), preprocessor.fill, values)
        blocks.append(graph("Div", graph("Sub", filled, preprocessor.center), preprocessor.spread))
    if len(preprocessor.indicator_columns):
        codes = graph("Gather", coded, preprocessor.indicator_columns, axis=1)
        wanted = np.nan_to_num(preprocessor.indicator_codes, nan=_GAP_CODE)
        blocks.append(graph("Cast", graph("Equal", codes, wanted), to=_DOUBLE))
    return graph("Concat", *blocks, axis=1)


def _base(graph: _Graph, features: str, machine: Machine) -> str:
    """Return the dot product or distance between each row and each support vector."""
    base, vectors = machine.kernel.family.base, machine.support_vectors
    if base == "dot":
        return graph("MatMul", features, vectors.T)
    if base == "manhattan":
        return _manhattan(graph, features, vectors)
    # The expansion of a squared distance loses digits far from the origin.
    origin = vectors.mean(axis=0)
    rows, vectors = graph("Sub", features, origin), vectors - origin
    norms = graph("Add", graph("ReduceSumSquare", rows, [1]), np.square(vectors).sum(axis=1))
    squares = graph("Max", graph("Sub", norms, graph("MatMul", rows, 2 * vectors.T)), 0.0)
    return squares if base == "sqeuclidean" else graph("Sqrt", squares)


def _manhattan(graph: _Graph, features: str, vectors: np.ndarray) -> str:
    """Take a row at a time: broadcasting all would hold rows × vectors × features values."""
    body = _Graph("kernelsearch/row")
    row = helper.make_tensor_value_info("kernelsearch/row", _DOUBLE, [vectors.shape[1]])
    distances = body("ReduceL1", body("Sub", vectors, row.name), [1], keepdims=0)
    result = helper.make_tensor_value_info(distances, _DOUBLE, [len(vectors)])
    step = helper.make_graph(body.nodes, "manhattan", [row], [result], body.constants)
    return graph("Scan", features, body=step, num_scan_inputs=1)


def _kernel(graph: _Graph, base: str, machine: Machine) -> str:
    results: list[Any] = [base]
    for operation, operands, value in program_of(machine.kernel).steps[1:]:
        if operation == "constant":
            results.append(value)
        else:
            results.append(graph(_OPERATORS[operation], *(results[index] for index in operands)))
    return results[-1]
