"""The study file: what readers are asked to do, and the rules that judge a reading."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from pydantic import Field

from protocols.calibration import CalibrationRules
from protocols.gaze import ParserSettings, QualityRules
from protocols.model import Model
from protocols.speech import Vocabulary
from protocols.steps import Step


class Label(Model):
    name: str = Field(min_length=1)
    type: Literal["ellipse", "flag", "text"] = "ellipse"
    """Whether the reader outlines the finding, only ticks it, or types what it is."""


class Study(Model):
    name: str
    phase: int = Field(default=3, ge=1, le=9)
    """REFLACX's phase. In 1 and 2, a reading whose gaze was discarded keeps its labels."""
    worklist: Path = Path("worklist.csv")
    image_root: Path = Path()
    """Where the worklist's paths start, itself from the study's folder."""
    images_deidentified: bool = False
    """Declares that no pixel names a patient, which lets pages, figures and videos show them."""
    labels: tuple[Label, ...] = ()
    certainties: tuple[str, ...] = (
        "Unlikely (<10%)",
        "Less likely (25%)",
        "Possibly (50%)",
        "Suspicious for / probably (75%)",
        "Consistent with (>90%)",
    )
    """Stored as 1, 2, and so on."""
    opening: tuple[Step, ...] = ()
    """Shown at the start of each sitting."""
    steps: tuple[Step, ...] = Field(min_length=1)
    """Shown for each case."""
    quality: QualityRules = QualityRules()
    calibration: CalibrationRules = CalibrationRules()
    parser: ParserSettings = ParserSettings()
    vocabulary: Vocabulary = Vocabulary()
