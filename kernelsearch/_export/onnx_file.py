"""Writing an ONNX model, once onnxruntime has been seen to agree with it on real rows."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from kernelsearch._data.schema import Schema
from kernelsearch._errors import KernelSearchError
from kernelsearch._export.onnx_graph import build_onnx, takes_one_matrix
from kernelsearch._files import replacing
from kernelsearch._model.model import ModelParts

_LEAST_AGREEMENT = 0.999
_PROBABILITY_TOLERANCE = 1e-4
_ROWS_CHECKED = 2000
# Protocol buffers end at 2 GiB.
_MOST_BYTES = 2 * 10**9


def write_onnx(path: Path, parts: ModelParts, X: NDArray[np.float64]) -> tuple[int, int]:
    """Return how many of the checked rows of the coded matrix ``X`` agree, and their number."""
    machine = parts.classifier.machine
    n_vectors, n_features = machine.support_vectors.shape
    if 8 * n_vectors * (n_features + len(machine.intercepts)) > _MOST_BYTES:
        raise KernelSearchError("The model passes ONNX's limit of 2 GB. Use --format model.")
    model = build_onnx(parts)
    onnx.checker.check_model(model)
    content = model.SerializeToString()

    rows = X[np.random.default_rng(0).permutation(len(X))[:_ROWS_CHECKED]]
    labels, probabilities = _run(content, _feed(parts.schema, rows))
    agrees = labels == parts.labels[parts.classifier.predict(rows)]
    agrees &= np.abs(probabilities - parts.probabilities(rows)).max(axis=1) < _PROBABILITY_TOLERANCE
    if agrees.mean() < _LEAST_AGREEMENT:
        raise KernelSearchError(
            f"onnxruntime differs from the model on {(~agrees).sum():,} of {len(rows):,} rows, so "
            "nothing was written. Search with scaled features, or use --format model."
        )
    with replacing(path) as file:
        file.write(content)
    return int(agrees.sum()), len(rows)


def _run(content: bytes, feed: dict[str, NDArray[Any]]) -> list[NDArray[Any]]:
    # onnxruntime reports its use to Microsoft, unless it is told not to before it loads.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"]).run(None, feed)


def _feed(schema: Schema, X: NDArray[np.float64]) -> dict[str, NDArray[Any]]:
    if takes_one_matrix(schema):
        return {"X": X}
    raw = schema.decode(X)
    return {
        column.name: raw[[column.name]].to_numpy(float)
        if column.categories is None
        else raw[[column.name]].fillna("").to_numpy(object)
        for column in schema.columns
    }
