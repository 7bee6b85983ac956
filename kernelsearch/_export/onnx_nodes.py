"""Writing ONNX nodes as function calls."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from kernelsearch._errors import KernelSearchError

DOUBLE = TensorProto.DOUBLE
# Protocol buffers end at 2 GiB.
_MOST_BYTES = 2 * 10**9


class Graph:
    """Collects nodes. An operand is the name of a value, or else a constant."""

    def __init__(self, prefix: str) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._prefix, self._n_bytes = prefix, 0

    def __call__(self, operator: str, *operands: Any, output: str = "", **attributes: Any) -> str:
        inputs = [x if isinstance(x, str) else self._constant(x) for x in operands]
        output = output or f"{self._prefix}/{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def check_room(self, n_bytes: int) -> None:
        if self._n_bytes + n_bytes > _MOST_BYTES:
            raise KernelSearchError(
                "The model passes ONNX's limit of 2 GB, since ONNX has only dense arrays. "
                "Use --format model."
            )

    def repeated(self, constant: Any, X: str) -> str:
        """Return ``constant`` once for each row of ``X``."""
        shape = self("Concat", self("Shape", X, end=1), np.array(np.shape(constant), int), axis=0)
        return self("Expand", constant, shape)

    def by_row(self, X: str, function: Callable[["Graph", str], str]) -> str:
        """Return the rows that ``function`` makes of each row of ``X`` in turn."""
        row = f"{self._prefix}/row_{len(self.nodes)}"
        body = Graph(row)
        start, end = (
            helper.make_tensor_value_info(name, DOUBLE, [None])
            for name in (row, function(body, row))
        )
        self._n_bytes += body._n_bytes
        step = helper.make_graph(body.nodes, row, [start], [end], body.constants)
        # onnxruntime cannot scan no rows, which is what most cells get. So one is added and cut.
        padded = self("Pad", X, [0, 0, 1, 0])
        return self("Slice", self("Scan", padded, body=step, num_scan_inputs=1), [0], [-1])

    def _constant(self, value: Any) -> str:
        array, name = np.asarray(value), f"{self._prefix}/constant_{len(self.constants)}"
        self.check_room(array.nbytes)
        self._n_bytes += array.nbytes
        self.constants.append(numpy_helper.from_array(array, name))
        return name
