"""The result of one check before a session, for the terminal and for windows alike."""

from __future__ import annotations

from typing import Literal, NamedTuple

Status = Literal["ok", "warn", "fail"]


class Check(NamedTuple):
    name: str
    status: Status
    message: str
    """It may have several lines, one for each mistake."""
    remedy: str = ""
