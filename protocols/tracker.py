"""How a rig file names a tracker, and what a tracker says of itself."""

from __future__ import annotations

from pydantic import ConfigDict, Field

from protocols.model import Model
from protocols.samples import Eye


class TrackerSettings(Model):
    """Any other key is an option of the driver, which checks it."""

    model_config = ConfigDict(extra="allow")

    driver: str
    latency_ms: float = Field(default=0, ge=0, le=500)
    """The tracker's constant delay from eye to computer, taken off every time stamp."""


class TrackerInfo(Model):
    """Stored with the session, so it must name no person and no path."""

    driver: str
    model: str
    rate_hz: float
    eyes: tuple[Eye, ...]
    combined: bool = False
    """The tracker gives one position for both eyes, which is kept in the left eye's columns."""
    pupil_units: str = "arbitrary"
    simulated: bool = False
    """The samples are not the gaze of the person at the screen: replayed, simulated or a mouse."""
    display_area_mm: tuple[float, float] | None = None
    """Width and height of the screen as the tracker was told, where it knows."""
    calibrates_itself: bool = False
