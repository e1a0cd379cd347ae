"""Turns Parakeet's published weights into three 8-bit ONNX graphs, without PyTorch.

The encoder is a FastConformer (Rekesh et al. 2023) with relative positions. The predictor and the
joiner are those of a token-and-duration transducer (Xu et al. 2023).
"""

from __future__ import annotations

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from tqdm import tqdm

from devices.speech.parakeet.graph import Graph, Value
from devices.speech.parakeet.network import MOST_FRAMES

Weights = NDArray[np.float32]

_EPSILON = 1e-5


def convert_parakeet(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    with safe_open(source / "model.safetensors", framework="numpy") as tensors:  # type: ignore[no-untyped-call,unused-ignore]
        _Encoder(tensors, config["encoder_config"]).write(target / "encoder.onnx")
        _Predictor(tensors, config).write(target / "predictor.onnx")
        _Joiner(tensors, config).write(target / "joiner.onnx")
    for name in ("config.json", "tokenizer.json"):
        shutil.copy(source / name, target)


class _Part:
    """A graph that is filled from tensors named as in the Transformers library."""

    def __init__(self, tensors: Any, config: dict[str, Any]) -> None:
        self._tensors = tensors
        self.config = config
        self.op = Graph()

    def __getitem__(self, name: str) -> Weights:
        return np.asarray(self._tensors.get_tensor(name), dtype=np.float32)

    def both(self, name: str) -> tuple[Weights, Weights]:
        return self[f"{name}.weight"], self[f"{name}.bias"]


class _Encoder(_Part):
    """From mel features, 100 a second, to frames of 80 ms."""

    def write(self, path: Path) -> None:
        op = self.op
        frames = self._subsampled(op.input("features", ["time", self.config["num_mel_bins"]]))
        count = op("Shape", frames, end=1)
        # Row i of a layer's table of distances is for a frame MOST_FRAMES - i ahead of another.
        self._distances = op("Sub", [MOST_FRAMES], count), op("Add", [MOST_FRAMES], count)
        self._count = count
        layers = range(self.config["num_hidden_layers"])
        for number in tqdm(layers, unit="layer", leave=False, disable=None):
            frames = self._layer(frames, f"encoder.layers.{number}")
        op.save(path, frames=op("Gemm", frames, *self.both("encoder_projector"), transB=1))

    def _subsampled(self, features: Value) -> Value:
        op, name = self.op, "encoder.subsampling"
        halving = {"strides": [2, 2], "pads": [1, 1, 1, 1]}
        maps = op("Unsqueeze", features, [0, 1])
        maps = op("Relu", op("Conv", maps, *self.both(f"{name}.layers.0"), **halving))
        channels = self.config["subsampling_conv_channels"]
        for at in (2, 5):
            maps = op("Conv", maps, *self.both(f"{name}.layers.{at}"), group=channels, **halving)
            maps = op("Relu", op("Conv", maps, *self.both(f"{name}.layers.{at + 1}")))
        rows = op("Flatten", op("Transpose", maps, perm=[0, 2, 1, 3]), axis=2)
        frames = op("Gemm", rows, *self.both(f"{name}.linear"), transB=1)
        scale = self.config["hidden_size"] ** 0.5 if self.config["scale_input"] else 1.0
        return op("Mul", frames, scale)

    def _layer(self, frames: Value, layer: str) -> Value:
        for norm, name, part in (
            ("norm_feed_forward1", "feed_forward1", self._feed_forward),
            ("norm_self_att", "self_attn", self._attention),
            ("norm_conv", "conv", self._convolution),
            ("norm_feed_forward2", "feed_forward2", self._feed_forward),
        ):
            normed = self._normed(frames, f"{layer}.{norm}")
            frames = self.op("Add", frames, part(normed, f"{layer}.{name}"))
        return self._normed(frames, f"{layer}.norm_out")

    def _normed(self, frames: Value, name: str) -> Value:
        return self.op("LayerNormalization", frames, *self.both(name), epsilon=_EPSILON)

    def _swish(self, frames: Value) -> Value:
        return self.op("Mul", frames, self.op("Sigmoid", frames))

    def _feed_forward(self, frames: Value, name: str) -> Value:
        wide = self._swish(self.op.linear(frames, self[f"{name}.linear1.weight"]))
        return self.op.linear(wide, self[f"{name}.linear2.weight"] / 2)

    def _attention(self, frames: Value, name: str) -> Value:
        op, heads, size = self.op, self.config["num_attention_heads"], self.config["hidden_size"]
        fused = np.concatenate([self[f"{name}.{letter}_proj.weight"] for letter in "qkv"])
        by_head = op("Reshape", op.linear(frames, fused), [0, 3 * heads, -1])
        queries, keys, values = op.split(op("Transpose", by_head, perm=[1, 0, 2]), 3, axis=0)
        by_content = op(
            "MatMul",
            op("Add", queries, self[f"{name}.bias_u"][:, None]),
            op("Transpose", keys, perm=[0, 2, 1]),
        )
        # The distances' keys do not depend on the sound, so they are worked out here.
        table = self[f"{name}.relative_k_proj.weight"] @ _sinusoids(size).T
        table = table.reshape(heads, size // heads, -1)
        by_distance = op(
            "MatMul",
            op("Add", queries, self[f"{name}.bias_v"][:, None]),
            op("Slice", table, *self._distances, [2]),
        )
        scores = op("Add", by_content, self._by_frame(by_distance, heads))
        shares = op("Softmax", op("Mul", scores, (size // heads) ** -0.5))
        mixed = op("Flatten", op("Transpose", op("MatMul", shares, values), perm=[1, 0, 2]))
        return op.linear(mixed, self[f"{name}.o_proj.weight"])

    def _by_frame(self, by_distance: Value, heads: int) -> Value:
        """Scores for each pair of frames, from those for each frame and each of 2n distances.

        Reading them in rows that are one shorter moves each row one place further than the last.
        """
        op, count = self.op, self._count
        flat = op("Slice", op("Flatten", by_distance), count, [np.iinfo(np.int64).max], [1])
        rows = op("Reshape", flat, op("Concat", [heads], count, [-1], axis=0))
        return op("Slice", rows, [0], count, [2])

    def _convolution(self, frames: Value, name: str) -> Value:
        op = self.op
        doubled = op.linear(frames, self[f"{name}.pointwise_conv1.weight"][..., 0])
        values, gates = op.split(doubled, 2)
        gated = op("Mul", values, op("Sigmoid", gates))
        gain, bias = self.both(f"{name}.norm")
        gain = gain / np.sqrt(self[f"{name}.norm.running_var"] + _EPSILON)
        kernel = self[f"{name}.depthwise_conv.weight"] * gain[:, None, None]
        filtered = op(
            "Conv",
            op("Unsqueeze", op("Transpose", gated), [0, 2]),
            kernel[:, :, None],
            bias - gain * self[f"{name}.norm.running_mean"],
            group=len(kernel),
            pads=[0, kernel.shape[-1] // 2] * 2,
        )
        swished = self._swish(op("Transpose", op("Squeeze", filtered, [0, 2])))
        return op.linear(swished, self[f"{name}.pointwise_conv2.weight"][..., 0])


def _sinusoids(size: int) -> Weights:
    distances = np.arange(MOST_FRAMES, -MOST_FRAMES, -1)
    angles = distances[:, None] * 10_000 ** (-np.arange(0, size, 2) / size)
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(-1, size).astype(np.float32)


class _Predictor(_Part):
    """One step of the LSTM that reads the tokens so far."""

    def write(self, path: Path) -> None:
        op, layers = self.op, self.config["num_decoder_layers"]
        size = self.config["decoder_hidden_size"]
        tokens = op.input("tokens", [1], np.int64)
        before = op.split(op.input("state", [1, 2 * layers * size]), 2 * layers)
        rows, after = op("Gather", self["decoder.embedding.weight"], tokens), []
        for layer in range(layers):
            weights, biases = (
                [self[f"decoder.lstm.{kind}_{side}_l{layer}"] for side in ("ih", "hh")]
                for kind in ("weight", "bias")
            )
            gates = op(
                "Add",
                op.linear(rows, weights[0], biases[0]),
                op.linear(before[2 * layer], weights[1], biases[1]),
            )
            entering, staying, new, leaving = op.split(gates, 4)
            cell = op(
                "Add",
                op("Mul", op("Sigmoid", staying), before[2 * layer + 1]),
                op("Mul", op("Sigmoid", entering), op("Tanh", new)),
            )
            rows = op("Mul", op("Sigmoid", leaving), op("Tanh", cell))
            after += [rows, cell]
        op.save(
            path,
            predictions=op.linear(rows, *self.both("decoder.decoder_projector")),
            next_state=op("Concat", *after, axis=1),
        )


class _Joiner(_Part):
    """From a frame plus a prediction to the chances of each token and of each duration."""

    def write(self, path: Path) -> None:
        op, tokens = self.op, self.config["vocab_size"]
        sums = op.input("sums", [1, self.config["decoder_hidden_size"]])
        scores = op.linear(op("Relu", sums), *self.both("joint.head"))
        last = tokens + len(self.config["durations"])
        op.save(
            path,
            token_log_p=op("LogSoftmax", op("Slice", scores, [0], [tokens], [1])),
            duration_log_p=op("LogSoftmax", op("Slice", scores, [tokens], [last], [1])),
        )
