"""The one interface of the speech recognisers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from devices.speech.models import describe_recogniser, recogniser_folder, recogniser_is_ready
from protocols.errors import UserError
from protocols.speech import SpeechSettings, Vocabulary

if TYPE_CHECKING:
    from devices.speech.sound import Sound


@dataclass(frozen=True)
class Heard:
    """A word or a mark as an engine wrote it, in lower case."""

    text: str
    confidence: float
    start_s: float | None = None
    """Seconds from the start of the phrase, if the engine tells."""
    end_s: float | None = None


class Listener(Protocol):
    """Recognises one phrase."""

    def add(self, sound: Sound) -> str:
        """Take the next piece. A streaming engine answers with its guess so far."""

    def finish(self) -> list[Heard]: ...


class Engine(Protocol):
    description: dict[str, str]
    vocabulary: Vocabulary

    def listen(self) -> Listener: ...


def load_engine(settings: SpeechSettings, vocabulary: Vocabulary) -> Engine:
    """The engine, warmed up. It never uses the network."""
    if not recogniser_is_ready(settings):
        raise UserError(
            f'The speech model "{settings.model}" is not on this computer. '
            "Run `readingroom models` to fetch it."
        )
    folder, description = recogniser_folder(settings), describe_recogniser(settings)
    if settings.engine == "vosk":
        from devices.speech.vosk_engine import VoskEngine

        return VoskEngine(folder, description, vocabulary)
    from devices.speech.whisper_engine import WhisperEngine

    return WhisperEngine(folder, description, vocabulary, settings.device)
