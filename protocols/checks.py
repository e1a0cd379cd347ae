"""The result of one check before a session, for the terminal and for windows alike."""

from __future__ import annotations

from typing import Literal, NamedTuple

Status = Literal["ok", "warn", "fail"]
QUIETEST_VOICE_DBFS = -35.0
"""The microphone test advises more than this at a sentence's loudest."""
_METER_FROM_DBFS = -70.0


class Check(NamedTuple):
    name: str
    status: Status
    message: str
    """It may have several lines, one for each mistake."""
    remedy: str = ""


class Level(NamedTuple):
    """One moment of a microphone, for a meter."""

    dbfs: float
    clipped: bool = False

    @property
    def share(self) -> float:
        """Of the meter's length."""
        return max(1 - self.dbfs / _METER_FROM_DBFS, 0)

    def __str__(self) -> str:
        return f"{self.dbfs:.0f} dBFS{', clipping' * self.clipped}"
