"""Calibration attempts and drift checks, and the study's rules for them."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from protocols.model import Model
from protocols.samples import Eye


class CalibrationRules(Model):
    """The study file's `[calibration]`."""

    targets: Literal[5, 9, 13] = 13
    max_mean_error_deg: float = Field(default=0.6, gt=0)
    max_error_deg: float = Field(default=1.5, gt=0)
    every_cases: int = Field(default=25, ge=1)
    max_drift_deg: float = Field(default=1.0, gt=0)


class Calibration(Model):
    """One attempt, with its validation."""

    id: str
    passed: bool
    eyes: tuple[Eye, ...]
    """The eyes to use while it applies."""
    mean_error_deg: float
    max_error_deg: float


class Drift(Model):
    """Where gaze lay, against a target, between two cases."""

    offset_x_px: float
    offset_y_px: float
    error_deg: float
