"""The study file: what readers are asked to do, and the rules that judge a reading."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from protocols.calibration import CalibrationRules
from protocols.gaze import ParserSettings, QualityRules
from protocols.model import Model
from protocols.speech import Vocabulary
from protocols.steps import Layout, Step


class Label(Model):
    name: str = Field(min_length=1)
    type: Literal["ellipse", "flag", "text"] = "ellipse"
    """Whether the reader outlines the finding, only ticks it, or types what it is."""


Share = Annotated[float, Field(ge=0, le=1)]


class Sampling(Model):
    """The study file's `[sampling]`: which rows of the worklist become cases, in this order."""

    keep: dict[str, tuple[str, ...]] = {}  # noqa: RUF012
    """For each column named, the values that a row must have one of."""
    alone_in: str | None = None
    """A column. Rows that share its value with another kept row are all left out."""
    exclude: tuple[Path, ...] = ()
    """Tables with an `id` column, or the folders of other studies, whose cases are left out."""
    size: int | None = Field(default=None, ge=1)
    """How many of the rest to draw at random. Unset takes them all."""
    share_by: str | None = None
    """The column that `shares` refers to."""
    shares: dict[str, Share] = {}  # noqa: RUF012
    """The part of the sample to draw from each value. Other values make up the remainder."""
    seed: int = 1


class Assignment(Model):
    """The study file's `[assignment]`: who reads which case, when, and in which condition."""

    readers: tuple[str, ...] = ()
    """If given, nobody else can record."""
    sets: Literal["shared", "separate"] = "shared"
    """Every reader reads every case, or the cases are dealt out among `readers`."""
    overlap: int = Field(default=0, ge=0)
    """With separate sets, how many cases every reader reads all the same."""
    order: Literal["worklist", "random"] = "worklist"
    seed: int = 1
    conditions: tuple[str, ...] = ()
    """Rotated over cases and readers. One that is listed twice comes up twice as often."""
    first_condition: str | None = None
    """The condition of all practice and of each reader's first real case."""
    crossover: bool = False
    """Each reader reads each case in every condition, a washout apart."""
    practice: tuple[str, ...] = ()
    """The ids of cases that every reader meets first, and that do not count."""
    break_every: int | None = Field(default=None, ge=1)
    repeats: int = Field(default=0, ge=0)
    """How many of a reader's cases come again at the end."""
    washout_days: int = Field(default=14, ge=0, le=3650)
    """The least time between two readings of a case by one reader."""
    withdrawn: tuple[str, ...] = ()
    """The ids of cases no longer shown. Unlike an exclusion, this moves no other case."""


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
    closing: tuple[Step, ...] = ()
    """Shown at the end of each sitting."""
    layout: Layout = Layout()
    sampling: Sampling = Sampling()
    assignment: Assignment = Assignment()
    quality: QualityRules = QualityRules()
    calibration: CalibrationRules = CalibrationRules()
    parser: ParserSettings = ParserSettings()
    vocabulary: Vocabulary = Vocabulary()

    @property
    def dictates(self) -> bool:
        """If not, no microphone is opened and no speech model is needed."""
        return any(step.kind == "dictation" for step in self.steps)
