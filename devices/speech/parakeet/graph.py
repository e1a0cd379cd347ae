"""Writes an ONNX graph one operation at a time, with its large matrices in 8 bits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import helper, numpy_helper
from scipy.linalg import hadamard

Value = str
"""The name of a tensor in the graph."""

_OPERATOR_SETS = {"": 18, "com.microsoft": 1}
_IR_VERSION = 8
# Processors without VNNI add pairs of products in 16 bits, which overflow with larger weights.
_LARGEST_WEIGHT = 64
_TURNED = 32
_ROTATION = (hadamard(_TURNED) / _TURNED**0.5).astype(np.float32)
_TINY = 1e-12


class Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, shape: Sequence[int | str], dtype: type = np.float32) -> Value:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def __call__(self, operator: str, *inputs: Value | ArrayLike, **attributes: Any) -> Value:
        """An operation's result. An input that is no name becomes a constant."""
        return self._node(operator, inputs, 1, attributes)[0]

    def split(self, value: Value, parts: int, axis: int = -1) -> list[Value]:
        return self._node("Split", [value], parts, {"axis": axis, "num_outputs": parts})

    def linear(
        self, rows: Value, weight: NDArray[Any], bias: NDArray[np.float32] | None = None
    ) -> Value:
        """`rows @ weight.T + bias`, in 8 bits.

        A few large values would use up the 8 bits. Turning both sides by the same rotation spreads
        them and leaves the product as it was, and each row then gets a scale of its own.
        """
        turned = (weight.reshape(-1, _TURNED) @ _ROTATION).reshape(weight.shape)
        scales = np.maximum(np.abs(turned).max(axis=1), _TINY) / _LARGEST_WEIGHT
        whole = np.rint(turned.T / scales).astype(np.int8)
        rows = self("MatMul", self("Reshape", rows, [-1, _TURNED]), _ROTATION)
        rows = self("Reshape", rows, [-1, len(whole)])
        peaks = self("Max", self("ReduceMax", self("Abs", rows), [-1]), _TINY)
        rows = self("Mul", rows, self("Reciprocal", peaks))
        product = self("DynamicQuantizeMatMul", rows, whole, scales, domain="com.microsoft")
        product = self("Mul", product, peaks)
        return product if bias is None else self("Add", product, bias)

    def save(self, path: Path, **outputs: Value) -> None:
        self._nodes += [helper.make_node("Identity", [v], [name]) for name, v in outputs.items()]
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self._nodes, path.stem, self._inputs, results, self._constants)
        operator_sets = [helper.make_opsetid(*each) for each in _OPERATOR_SETS.items()]
        model = helper.make_model(graph, opset_imports=operator_sets, ir_version=_IR_VERSION)
        onnx.save(model, path, save_as_external_data=True, location=f"{path.stem}.weights")

    def _node(
        self,
        operator: str,
        inputs: Sequence[Value | ArrayLike],
        outputs: int,
        attributes: Mapping[str, Any],
    ) -> list[Value]:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        results = [f"{operator}_{len(self._nodes)}_{number}" for number in range(outputs)]
        self._nodes.append(helper.make_node(operator, names, results, **attributes))
        return results

    def _constant(self, value: ArrayLike) -> Value:
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return self._constants[-1].name
