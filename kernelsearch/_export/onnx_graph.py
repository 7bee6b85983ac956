"""A whole model as standard ONNX operators, in double precision."""

import json

import onnx
from onnx import TensorProto, helper

from kernelsearch import __version__
from kernelsearch._data.cells import GAPS
from kernelsearch._data.schema import Column, Schema
from kernelsearch._export.onnx_nodes import DOUBLE, Graph
from kernelsearch._export.onnx_parts import GAP_CODE, linked, nodes_of
from kernelsearch._model.model import Model

_OPSETS = [helper.make_opsetid("", 20), helper.make_opsetid("ai.onnx.ml", 3)]
_UNSEEN_CODE = -1


def build_onnx(model: Model) -> onnx.ModelProto:
    graph = Graph("kernelsearch")
    inputs, coded = _inputs(graph, model.schema)
    answers = [nodes_of(member.predictor, graph, coded) for member in model.members]
    weights = [member.weight for member in model.members]
    predictions, probabilities = linked(model.link, graph, answers, weights)

    def output(name: str, value: str, element_type: int, *shape: int) -> onnx.ValueInfoProto:
        name = graph("Identity", value, output=_free_name(name, inputs))
        return helper.make_tensor_value_info(name, element_type, ["rows", *shape])

    facts: dict[str, object] = {"columns": model.schema.names}
    if model.labels is None:
        outputs = [output("prediction", predictions, DOUBLE)]
    else:
        assert probabilities is not None
        label_type = helper.np_dtype_to_tensor_dtype(model.labels.dtype)
        outputs = [
            output("prediction", graph("Gather", model.labels, predictions), label_type),
            output("probabilities", probabilities, DOUBLE, len(model.labels)),
        ]
        facts["classes"] = labels = model.labels.tolist()
        if model.threshold is not None:
            facts |= {"positive": labels[model.positive], "threshold": model.threshold}
    built = helper.make_model_gen_version(
        helper.make_graph(graph.nodes, str(model), inputs, outputs, graph.constants),
        opset_imports=_OPSETS,
        producer_name="kernelsearch",
        producer_version=__version__,
    )
    helper.set_model_props(built, {key: json.dumps(value) for key, value in facts.items()})
    return built


def _free_name(name: str, inputs: list[onnx.ValueInfoProto]) -> str:
    is_taken = any(value.name == name for value in inputs)
    return _free_name(f"{name}_", inputs) if is_taken else name


def _inputs(graph: Graph, schema: Schema) -> tuple[list[onnx.ValueInfoProto], str]:
    """Return the inputs, and their coded matrix."""
    if schema.is_numeric:
        return [helper.make_tensor_value_info("X", DOUBLE, ["rows", len(schema.columns)])], "X"
    inputs = [
        helper.make_tensor_value_info(
            column.name, DOUBLE if column.categories is None else TensorProto.STRING, ["rows", 1]
        )
        for column in schema.columns
    ]
    return inputs, graph("Concat", *(_coded(graph, column) for column in schema.columns), axis=1)


def _coded(graph: Graph, column: Column) -> str:
    if column.categories is None:
        return column.name
    gaps = sorted({*GAPS, *(gap.upper() for gap in GAPS), "NaN"})
    codes = dict.fromkeys(gaps, GAP_CODE) | {text: i for i, text in enumerate(column.categories)}
    coded = graph(
        "LabelEncoder",
        column.name,
        domain="ai.onnx.ml",
        keys_strings=list(codes),
        values_int64s=list(codes.values()),
        default_int64=_UNSEEN_CODE,
    )
    return graph("Cast", coded, to=DOUBLE)
