"""Writes the models as ONNX graphs with int8 weights."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from emberwatch_models.classifier.linear import VIEWS, Vocabulary
from emberwatch_models.classifier.runtime import Floats

HEAD_SIZE = 32
EPSILON = 1e-12
_FUSED = {"DynamicQuantizeMatMul", "Gelu", "MultiHeadAttention"}


class _Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: float | list[int]) -> str:
        """Add a node whose inputs are earlier outputs or constants, and name its output."""
        names = []
        for given in inputs:
            if isinstance(given, np.ndarray):
                self._constants.append(numpy_helper.from_array(given, f"c{len(self._constants)}"))
            names.append(given if isinstance(given, str) else self._constants[-1].name)
        output = f"n{len(self._nodes)}"
        domain = "com.microsoft" if operator in _FUSED else ""
        node = helper.make_node(operator, names, [output], domain=domain)
        node.attribute.extend(helper.make_attribute(*item) for item in attributes.items())
        self._nodes.append(node)
        return output

    def floats(self, source: str) -> str:
        return self.add("Cast", source, to=TensorProto.FLOAT)

    def save(self, path: Path, inputs: Mapping[str, tuple[int, list[str | int]]]) -> None:
        """Write the graph. Its output, "logits", is the last node's."""
        self._nodes[-1].output[0] = "logits"
        graph = helper.make_graph(
            self._nodes,
            path.stem,
            [helper.make_tensor_value_info(name, *spec) for name, spec in inputs.items()],
            [helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["rows", "outputs"])],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)


def _quantise(weights: Floats, axis: int, top: int = 127) -> tuple[NDArray[np.int8], Floats]:
    scale = np.maximum(np.abs(weights).max(axis=axis, keepdims=True), 1e-9) / top
    return np.rint(weights / scale).astype(np.int8), scale.astype(np.float32)


def write_linear(stem: Path, vocabulary: Vocabulary, weights: Floats, bias: Floats) -> None:
    """`weights` is [view, n-gram, output]."""
    rarity = vocabulary.rarity.astype(np.float16)
    np.savez(stem.with_suffix(".npz"), keys=vocabulary.keys, rarity=rarity)
    graph = _Graph()
    table, scale = _quantise(weights, axis=1)
    rows = graph.floats(graph.add("Gather", table, "ngrams", axis=1))
    views = graph.add("Mul", graph.add("MatMul", "values", rows), scale)
    graph.add("Add", graph.add("ReduceSum", views, np.array([0]), keepdims=0), bias)
    graph.save(
        stem.with_suffix(".onnx"),
        {"ngrams": (TensorProto.INT64, ["n"]), "values": (TensorProto.FLOAT, [VIEWS, "rows", "n"])},
    )


def write_encoder(path: Path, weights: Mapping[str, Floats], head_size: int = HEAD_SIZE) -> None:
    """Write `training.network.Network` from its weights, for one unpadded text a run."""
    graph = _Graph()

    def dense(source: str, name: str, part: slice = slice(None)) -> str:
        # Seven bits: without VNNI, x86 sums pairs of products in 16 bits, which eight overflow.
        matrix, scale = _quantise(weights[f"{name}.weight"][part].T, axis=0, top=63)
        bias = weights[f"{name}.bias"][part]
        return graph.add("DynamicQuantizeMatMul", source, matrix, scale[0], "", bias)

    def norm(source: str, skip: str, name: str) -> str:
        gain, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
        summed = graph.add("Add", source, skip)
        return graph.add("LayerNormalization", summed, gain, bias, epsilon=EPSILON)

    def layer(asking: str, states: str, name: str) -> str:
        size = len(weights[f"{name}.query.bias"])
        query = dense(asking, f"{name}.query")
        key = dense(states, f"{name}.key_value", slice(size))
        value = dense(states, f"{name}.key_value", slice(size, None))
        heard = graph.add("MultiHeadAttention", query, key, value, num_heads=size // head_size)
        mixed = norm(dense(heard, f"{name}.mix"), asking, f"{name}.mix_norm")
        active = graph.add("Gelu", dense(mixed, f"{name}.up"))
        return norm(dense(active, f"{name}.down"), mixed, f"{name}.down_norm")

    def head(source: str, name: str) -> str:
        product = graph.add("MatMul", source, weights[f"{name}.weight"].T)
        return graph.add("Add", product, weights[f"{name}.bias"])

    first = np.array([0])
    words = weights["words"].copy()
    words[: len(weights["special"])] += weights["special"]
    table, scale = _quantise(words, axis=1)
    tokens = graph.add("Unsqueeze", "tokens", first)
    vectors = graph.floats(graph.add("Gather", table, tokens))
    vectors = graph.add("Mul", vectors, graph.add("Gather", scale, tokens))
    length = graph.add("Shape", "tokens")
    places = graph.add("Slice", weights["places"][None], first, length, np.array([1]))
    states = norm(vectors, places, "norm")
    last = sum(name.endswith(".up.bias") for name in weights) - 1
    for i in range(last):
        states = layer(states, states, f"layers.{i}")
    names = layer(graph.add("Gather", states, "asked", axis=1), states, f"layers.{last}")
    context = graph.add("ReduceMean", states, axes=[1])
    graph.add(
        "Squeeze", graph.add("Add", head(names, "head"), head(context, "context_head")), first
    )
    graph.save(path, {"tokens": (TensorProto.INT64, ["n"]), "asked": (TensorProto.INT64, ["rows"])})
