"""Whisper on CTranslate2."""

from __future__ import annotations

from pathlib import Path

import ctranslate2
import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor
from tokenizers import Tokenizer

from devices.speech.engines import Heard
from devices.speech.sound import RATE_HZ, Sound, levelled
from devices.speech.text import tokens
from protocols.speech import Vocabulary

_PROMPT = (
    " Chest radiograph. The cardiomediastinal silhouette and hila are normal. No pleural effusion,"
    " pneumothorax or consolidation. Bibasilar atelectasis."
)


class WhisperEngine:
    def __init__(
        self, folder: Path, description: dict[str, str], vocabulary: Vocabulary, device: str
    ) -> None:
        self.description = description
        self.vocabulary = vocabulary
        self._model = ctranslate2.models.Whisper(str(folder), device, intra_threads=2)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._features = FeatureExtractor(feature_size=self._model.n_mels)
        task = "<|en|><|transcribe|>" if self._model.is_multilingual else ""
        prompt = f"<|startofprev|>{_PROMPT}<|startoftranscript|>{task}<|notimestamps|>"
        self._prompt = self._tokenizer.encode(prompt, add_special_tokens=False).ids

    def listen(self) -> _Listener:
        return _Listener(self)

    def recognise(self, sound: Sound) -> list[Heard]:
        padded = np.pad(levelled(sound), (0, max(RATE_HZ, 10 * RATE_HZ - len(sound))))
        features = np.ascontiguousarray(self._features(padded)[None, :, :-1])
        (result,) = self._model.generate(
            ctranslate2.StorageView.from_array(features),
            [self._prompt],
            beam_size=1,
            return_scores=True,
        )
        text = self._tokenizer.decode(result.sequences_ids[0])
        return [Heard(token, float(np.exp(result.scores[0]))) for token in tokens(text)]


class _Listener:
    def __init__(self, engine: WhisperEngine) -> None:
        self._engine = engine
        self._pieces: list[Sound] = []

    def add(self, sound: Sound) -> str:
        self._pieces.append(sound)
        return ""

    def finish(self) -> list[Heard]:
        return self._engine.recognise(np.concatenate(self._pieces))
