"""Reads the sound of any file that FFmpeg knows, a piece at a time."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

import av
from av.container import InputContainer

from devices.audio.downmix import Downmix
from devices.speech.sound import Pcm, to_pcm
from protocols.errors import UserError


def sound_duration_s(path: Path) -> float | None:
    """What the file says of its length. It is an error if the file has no sound."""
    with _opened(path) as file:
        return file.duration / av.time_base if file.duration else None


def sound_pieces(path: Path, rate_hz: int) -> Iterator[Pcm]:
    """The file's first sound track in one channel, a second at a time."""
    downmix, resampler = Downmix(), av.AudioResampler("fltp", rate=rate_hz, frame_size=rate_hz)
    with _opened(path) as file:
        for frame in file.decode(audio=0):
            for piece in resampler.resample(frame):
                yield to_pcm(downmix(piece.to_ndarray().T))
        for piece in resampler.resample(None):
            yield to_pcm(downmix(piece.to_ndarray().T))


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    # FFmpeg would take a name for an address, and follow a playlist onto the network.
    with path.open("rb") as stream:
        try:
            with av.open(stream, "r", options={"protocol_whitelist": "none"}) as file:
                if not file.streams.audio:
                    raise UserError(f"{path}: this file has no sound in it.")
                yield file
        except (av.FFmpegError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise UserError(
                f"{path}: cannot be read as sound ({cause}). Copy it again, if you can."
            ) from error
