"""What the reader is told when a part of the system fails."""

from __future__ import annotations

from collections.abc import Mapping

from protocols.streams import Role

_IN_PLAIN_WORDS: dict[Role, str] = {
    "tracker": "The eye tracker is not working.",
    "microphone": "The microphone is not working.",
    "gateway": "Another instrument is not being recorded.",
    "recorder": "Saving has paused.",
}


def trouble_text(troubles: Mapping[Role, str]) -> str:
    """Only what would spoil a reading: the rest is made good later without the reader."""
    return "\n".join(
        f"{words} {troubles[role]}" for role, words in _IN_PLAIN_WORDS.items() if role in troubles
    )
