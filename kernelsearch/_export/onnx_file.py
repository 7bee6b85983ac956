"""Writing an ONNX model, once onnxruntime has been seen to agree with it on real rows."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from scipy.sparse import issparse

from kernelsearch._data.schema import Schema
from kernelsearch._errors import KernelSearchError
from kernelsearch._export.onnx_graph import build_onnx
from kernelsearch._files import replacing
from kernelsearch._model.model import Model
from kernelsearch._transforms.relevance import some_of

_LEAST_AGREEMENT = 0.999
# Of a probability, or as a share of the spread of the predicted values.
_TOLERANCE = 1e-4
_ROWS_CHECKED, _ROWS_AT_A_TIME = 2000, 200


def write_onnx(path: Path, model: Model, X: Any) -> tuple[int, int]:
    """Return how many of the checked rows of the coded matrix ``X`` agree, and their number."""
    built = build_onnx(model)
    onnx.checker.check_model(built)
    content = built.SerializeToString()
    agrees = _agreement(content, model, X[some_of(np.arange(X.shape[0]), _ROWS_CHECKED)])
    if agrees.mean() < _LEAST_AGREEMENT:
        raise KernelSearchError(
            f"onnxruntime differs from the model on {(~agrees).sum():,} of {len(agrees):,} rows, "
            "so nothing was written. Search with scaled features, or use --format model."
        )
    with replacing(path) as file:
        file.write(content)
    return int(agrees.sum()), len(agrees)


def _agreement(content: bytes, model: Model, X: Any) -> NDArray[np.bool_]:
    found, outputs = _run(content, model.schema, X), model.outputs(X)
    if model.labels is None:
        values = outputs.predictions
        return np.isclose(found[0], values, rtol=1e-12, atol=_TOLERANCE * values.std())
    is_near = np.abs(found[1] - outputs.probabilities()).max(axis=1) < _TOLERANCE
    return is_near & (found[0] == model.answers(outputs))


def _run(content: bytes, schema: Schema, X: Any) -> list[NDArray[Any]]:
    # onnxruntime reports its use to Microsoft, unless it is told not to before it loads.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    blocks = (X[start : start + _ROWS_AT_A_TIME] for start in range(0, X.shape[0], _ROWS_AT_A_TIME))
    results = [session.run(None, _feed(schema, block)) for block in blocks]
    return [np.concatenate(parts) for parts in zip(*results, strict=True)]


def _feed(schema: Schema, X: Any) -> dict[str, NDArray[Any]]:
    if schema.is_numeric:
        return {"X": X.toarray() if issparse(X) else X}
    raw = schema.decode(X)
    return {
        column.name: raw[[column.name]].to_numpy(float)
        if column.categories is None
        else raw[[column.name]].fillna("").to_numpy(object)
        for column in schema.columns
    }
