"""Turns Whisper's published weights into an 8-bit CTranslate2 model, without PyTorch."""

from __future__ import annotations

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer


def convert_whisper(source: Path, target: Path) -> None:
    with safe_open(source / "model.safetensors", framework="numpy") as tensors:  # type: ignore[no-untyped-call,unused-ignore]
        spec = _specification(source, _Weights(tensors))
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    shutil.copy(source / "tokenizer.json", target)


class _Weights:
    """Fills the parts of a specification from tensors named as in the Transformers library."""

    def __init__(self, tensors: Any) -> None:
        self._tensors = tensors

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._tensors.get_tensor(f"model.{name}"), dtype=np.float32)

    def linear(self, part: Any, *names: str) -> None:
        weights = [self[f"{name}.weight"] for name in names]
        part.weight = np.concatenate(weights)
        part.bias = np.concatenate(
            [
                np.zeros(len(weight), np.float32) if "k_proj" in name else self[f"{name}.bias"]
                for name, weight in zip(names, weights, strict=True)
            ]
        )

    def norm(self, part: Any, name: str) -> None:
        part.gamma, part.beta = self[f"{name}.weight"], self[f"{name}.bias"]

    def attention(self, part: Any, name: str, *fused: str) -> None:
        for linear, letters in zip(part.linear, fused, strict=False):
            self.linear(linear, *(f"{name}.{letter}_proj" for letter in letters))
        self.linear(part.linear[-1], f"{name}.out_proj")
        self.norm(part.layer_norm, f"{name}_layer_norm")

    def stack(self, part: Any, side: str) -> None:
        part.position_encodings.encodings = self[f"{side}.embed_positions.weight"]
        self.norm(part.layer_norm, f"{side}.layer_norm")
        for index, layer in enumerate(part.layer):
            name = f"{side}.layers.{index}"
            self.attention(layer.self_attention, f"{name}.self_attn", "qkv")
            if side == "decoder":
                self.attention(layer.attention, f"{name}.encoder_attn", "q", "kv")
            self.linear(layer.ffn.linear_0, f"{name}.fc1")
            self.linear(layer.ffn.linear_1, f"{name}.fc2")
            self.norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")


def _specification(source: Path, weights: _Weights) -> Any:
    config = json.loads((source / "config.json").read_bytes())
    generation = json.loads((source / "generation_config.json").read_bytes())
    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    spec = WhisperSpec(config["encoder_layers"], config["encoder_attention_heads"], layers, heads)
    weights.linear(spec.encoder.conv1, "encoder.conv1")
    weights.linear(spec.encoder.conv2, "encoder.conv2")
    weights.stack(spec.encoder, "encoder")
    weights.stack(spec.decoder, "decoder")
    spec.decoder.embeddings.weight = weights["decoder.embed_tokens.weight"]
    spec.decoder.projection.weight = spec.decoder.embeddings.weight

    ids = Tokenizer.from_str((source / "tokenizer.json").read_text(encoding="utf-8")).get_vocab()
    tokens = sorted(ids, key=ids.__getitem__)
    tokens += [f"<|{step * 0.02:.2f}|>" for step in range(config["vocab_size"] - len(tokens))]
    spec.register_vocabulary(tokens)
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.config.alignment_heads = generation.get("alignment_heads", [[layers - 1, 0]])
    return spec
