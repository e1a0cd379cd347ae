"""Runs Parakeet's three graphs: the encoder of sound, the predictor of text and their joiner."""

from __future__ import annotations

import json
from pathlib import Path

import numpy as np
import onnxruntime
from faster_whisper.feature_extractor import FeatureExtractor
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from devices.speech.sound import RATE_HZ, Sound

Rows = NDArray[np.float32]

FRAME_S = 0.08
MOST_FRAMES = 320
"""The longest sound that the encoder takes, which is more than any phrase."""

_FFT, _WINDOW, _HOP = 512, 400, 160
_EMPHASIS = 0.97


class Network:
    def __init__(self, folder: Path, threads: int) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self.blank: int = config["blank_token_id"]
        """The token that writes nothing. It also stands before a text's first token."""
        self.durations: list[int] = config["durations"]
        """The numbers of frames that a token can last."""
        self._encoder = _session(folder / "encoder.onnx", threads)
        self._predictor = _session(folder / "predictor.onnx", 1)
        self._joiner = _session(folder / "joiner.onnx", 1)
        self.first_state: Rows = np.zeros((1, self._predictor.get_inputs()[1].shape[1]), np.float32)
        bands = config["encoder_config"]["num_mel_bins"]
        self._bands = FeatureExtractor.get_mel_filters(RATE_HZ, _FFT, bands).astype(np.float32)

    def encode(self, sound: Sound) -> Rows:
        frames: Rows = self._encoder.run(None, {"features": self._features(sound)})[0]
        return frames

    def predict(self, token: int, state: Rows) -> tuple[Rows, Rows]:
        """From a text's state and its next token: its prediction and its new state."""
        inputs = {"tokens": np.array([token], np.int64), "state": state}
        prediction, state = self._predictor.run(None, inputs)
        return prediction, state

    def join(self, frame: Rows, prediction: Rows) -> tuple[Rows, Rows]:
        """The log chance of each token coming next, and of each duration."""
        token_log_p, duration_log_p = self._joiner.run(None, {"sums": frame + prediction})
        return token_log_p[0], duration_log_p[0]

    def _features(self, sound: Sound) -> Rows:
        """Log mel power, with each band standardised over the phrase, as in training."""
        emphasised = sound - _EMPHASIS * np.pad(sound[:-1], (1, 0))
        windows = sliding_window_view(np.pad(emphasised, _WINDOW // 2), _WINDOW)[::_HOP]
        windows = windows[: len(sound) // _HOP] * np.hanning(_WINDOW).astype(np.float32)
        power = np.abs(np.fft.rfft(windows, _FFT)) ** 2
        levels = np.log(power @ self._bands.T + 2.0**-24)
        spread = levels.std(axis=0, ddof=1) + 1e-5
        return np.asarray((levels - levels.mean(axis=0)) / spread, np.float32)


def _session(path: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Every phrase has another length, and waiting threads must leave their cores to the viewer.
    options.enable_mem_pattern = False
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
