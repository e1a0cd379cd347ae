"""Whisper on CTranslate2, steered towards radiology by a prompt and by rescoring its guesses."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
import psutil
from faster_whisper.feature_extractor import FeatureExtractor
from tokenizers import Tokenizer

from devices.speech.engines import Heard
from devices.speech.rescoring import Guess, Rescorer
from devices.speech.sound import RATE_HZ, Sound, levelled
from devices.speech.text import tokens
from protocols.errors import UserError
from protocols.speech import Vocabulary

# Whisper takes this for what was said just before. Each token costs time at every phrase.
_PROMPT = (
    " Chest X-ray report. PA and lateral views. The endotracheal tube is 4.5 cm above the carina."
    " Right PICC tip at the cavoatrial junction. The cardiomediastinal silhouette and hila are"
    " normal. The aorta is tortuous. Patchy perihilar and retrocardiac opacities, with bibasilar"
    " atelectasis and mild edema. A 6 mm nodule in the left upper lobe. The costophrenic angles and"
    " hemidiaphragms are sharp. A left subclavian catheter and right internal jugular line end in"
    " the superior vena cava. Sternotomy wires. Cardiomegaly. Hilar adenopathy. Interstitial"
    " markings, emphysema and apical scarring. Healed rib fractures, comma, thoracic spine, period."
    " No focal consolidation, pleural effusion or pneumothorax. No acute osseous abnormality."
    " The lungs are otherwise clear."
)
_STUDY_PROMPT_TOKENS = 40
_BEAMS = 5
# Whisper was trained on 30 s of sound, but needs far less, and the encoder's cost is in proportion.
_WINDOW_S = 10
_TOKENS_PER_S = 10
_NOISE_ABOVE = 0.15
_UNSURE_BELOW = -0.8
_MOST_THREADS = 4


class WhisperEngine:
    def __init__(
        self, folder: Path, description: dict[str, str], vocabulary: Vocabulary, device: str
    ) -> None:
        self.vocabulary = vocabulary
        self._model = _load(folder, device)
        self.description = description | {"device": self._model.device}
        self._tokenizer = Tokenizer.from_str((folder / "tokenizer.json").read_text("utf-8"))
        self._features = FeatureExtractor(feature_size=self._model.n_mels)
        self._rescorer = Rescorer(vocabulary)
        terms = self._ids("".join(f" {term}," for term in vocabulary.terms))
        task = "<|en|><|transcribe|>" if self._model.is_multilingual else ""
        self._prompt = [
            *self._ids("<|startofprev|>"),
            *terms[:_STUDY_PROMPT_TOKENS],
            *self._ids(f"{_PROMPT}<|startoftranscript|>{task}<|notimestamps|>"),
        ]

    def listen(self) -> _Listener:
        return _Listener(self)

    def recognise(self, sound: Sound) -> list[Heard]:
        padded = np.pad(levelled(sound), (0, max(RATE_HZ, _WINDOW_S * RATE_HZ - len(sound))))
        features = np.ascontiguousarray(self._features(padded)[None, :, :-1])
        most_tokens = 12 + round(_TOKENS_PER_S * len(sound) / RATE_HZ)
        (result,) = self._model.generate(
            ctranslate2.StorageView.from_array(features),
            [self._prompt],
            beam_size=_BEAMS,
            num_hypotheses=_BEAMS,
            length_penalty=0,
            return_scores=True,
            return_no_speech_prob=True,
            # CTranslate2 writes at most half of this, and counts the prompt in.
            max_length=min(max(len(self._prompt) + most_tokens, 2 * most_tokens), 448),
        )
        token_log_p = result.scores[0] / max(len(result.sequences_ids[0]), 1)
        if result.no_speech_prob > _NOISE_ABOVE and token_log_p < _UNSURE_BELOW:
            return []  # a noise that fooled the voice detector
        guesses = [
            Guess([Heard(text, 1.0) for text in tokens(self._tokenizer.decode(ids))], log_p)
            for ids, log_p in zip(result.sequences_ids, result.scores, strict=True)
        ]
        return self._rescorer.choose(guesses)

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)


class _Listener:
    def __init__(self, engine: WhisperEngine) -> None:
        self._engine = engine
        self._pieces: list[Sound] = []

    def add(self, sound: Sound) -> str:
        self._pieces.append(sound)
        return ""

    def finish(self) -> list[Heard]:
        return self._engine.recognise(np.concatenate(self._pieces))


def _load(folder: Path, device: str) -> Any:
    # One core is left to the viewer and the recorder. Threads that share a core wait on each other.
    threads = int(np.clip((psutil.cpu_count() or 1) - 1, 1, _MOST_THREADS))
    try:
        model = ctranslate2.models.Whisper(
            str(folder), device, compute_type="auto", intra_threads=threads
        )
        # A GPU's libraries load at first use, so only a run shows that they are there.
        model.encode(ctranslate2.StorageView.from_array(np.zeros((1, model.n_mels, 100), "f4")))
    except (RuntimeError, ValueError) as error:
        if device == "auto":
            return _load(folder, "cpu")
        way_out = "Run `readingroom models`" if device == "cpu" else 'Set [speech] device = "cpu"'
        raise UserError(f"{folder}: Whisper cannot run on {device}: {error}\n{way_out}.") from error
    return model
