"""The steps that a study is composed of. Each kind has one model here and one screen in `ui`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from protocols.answers import CORRECTION_ITEM
from protocols.model import Model
from protocols.questions import Name, QuestionList, Texts

RECOMMENDATION = "recommendation"
OVERLAY = "overlay"
"""An advice step's own panels."""


class BaseStep(Model):
    kind: str
    name: str = ""
    """Names the step's answer in the session. It defaults to the kind."""
    prompt: str = ""
    """Replaces the line that tells the reader what to do."""
    conditions: tuple[str, ...] = ()
    """If given, the step is only for cases in these conditions."""

    @property
    def tracks_gaze(self) -> bool:
        """A reading's gaze tables run to the end of its last such step. None can be returned to."""
        return False

    def is_for(self, condition: str) -> bool:
        return not self.conditions or condition in self.conditions

    @model_validator(mode="before")
    @classmethod
    def _named_by_kind(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and not fields.get("name"):
            return {**fields, "name": fields.get("kind", cls.model_fields["kind"].default)}
        return fields


class TrackedStep(BaseStep):
    @property
    def tracks_gaze(self) -> bool:
        return True


class MaybeTrackedStep(BaseStep):
    track_gaze: bool = False

    @property
    def tracks_gaze(self) -> bool:
        return self.track_gaze


class Page(BaseStep):
    """A step that needs no case."""

    title: str = ""
    once: bool = False
    """In `opening`, only before a reader's first case; in `closing`, only after their last."""


class Instructions(Page):
    kind: Literal["instructions"] = "instructions"
    text: str
    pictures: tuple[Path, ...] = Field(default=(), max_length=4)
    """From the study's folder."""
    every_case: bool = False
    """Among a case's steps, instructions are otherwise shown once in a sitting."""


class Questionnaire(Page):
    kind: Literal["questionnaire"] = "questionnaire"
    questions: QuestionList = Field(min_length=1)
    every_cases: int | None = Field(default=None, ge=1)
    """Also asked whenever this many more cases of a sitting are done."""


class PupilBaseline(BaseStep):
    kind: Literal["pupil_baseline"] = "pupil_baseline"
    duration_s: float = Field(default=15, ge=1, le=300)


class Dictation(TrackedStep):
    kind: Literal["dictation"] = "dictation"


class Labels(BaseStep):
    kind: Literal["labels"] = "labels"


class OtherText(BaseStep):
    """Shown when a label of type `text` was chosen."""

    kind: Literal["other_text"] = "other_text"


class Ellipses(BaseStep):
    """Shown when a label of type `ellipse` was chosen."""

    kind: Literal["ellipses"] = "ellipses"


class ChestBox(BaseStep):
    kind: Literal["chest_box"] = "chest_box"


class Correction(BaseStep):
    kind: Literal["correction"] = "correction"


class Flash(TrackedStep):
    """A cross, the image for a moment, and a mask of noise."""

    kind: Literal["flash"] = "flash"
    duration_ms: float = Field(ge=16, le=600_000)
    cross_ms: float = Field(default=1000, ge=100, le=10_000)
    mask_ms: float = Field(default=0, ge=0, le=10_000)


class Drawing(MaybeTrackedStep):
    title: str = ""
    ratings: Texts = Field(default=(), max_length=9)
    """One is asked for each shape, and stored as 1, 2, and so on."""
    truth_column: str = ""
    """The case's lesions, which are stored with the reading and never shown."""


class Marks(Drawing):
    kind: Literal["marks"] = "marks"
    track_gaze: bool = True


class Outlines(Drawing):
    kind: Literal["outlines"] = "outlines"


class Questions(MaybeTrackedStep):
    kind: Literal["questions"] = "questions"
    title: str = ""
    questions: QuestionList = Field(min_length=1)
    show_image: bool = True


class Explanation(Model):
    name: Name
    title: str = ""
    text_column: str = ""
    picture_column: str = ""

    @model_validator(mode="after")
    def _shows_something(self) -> Explanation:
        if not self.text_column and not self.picture_column:
            raise ValueError('it shows nothing. Add text_column = "..." or picture_column = "..."')
        return self


class Advice(TrackedStep):
    """In the name of a column, "{condition}" stands for the case's condition."""

    kind: Literal["advice"] = "advice"
    title: str = "The AI's advice"
    text_column: str
    number_column: str = ""
    """The advice as an answer to the first question. It is stored, and not shown."""
    overlay_column: str = ""
    overlay_opacity: float = Field(default=0.5, gt=0, le=1)
    panels: tuple[Explanation, ...] = Field(default=(), max_length=6)
    rotate: bool = True
    """The panels move on by one place with each case."""
    asks_again: str = ""
    """The name of an earlier `questions` step, which is answered anew beside the advice."""

    @model_validator(mode="after")
    def _panels_named_apart(self) -> Advice:
        names = [RECOMMENDATION, OVERLAY, *(panel.name for panel in self.panels)]
        if taken := [name for name in names if names.count(name) > 1]:
            raise ValueError(f'there is already a panel "{taken[0]}". Rename it')
        return self


class Reports(TrackedStep):
    """Each report in turn, in a random order and without its source."""

    kind: Literal["reports"] = "reports"
    columns: Texts = Field(min_length=1, max_length=20)
    questions: QuestionList = ()
    correct: bool = False
    """The reader can edit the report."""

    @model_validator(mode="after")
    def _has_a_task(self) -> Reports:
        if not self.questions and not self.correct:
            raise ValueError("the reader has nothing to do. Add questions, or correct = true")
        if any(question.name == CORRECTION_ITEM for question in self.questions):
            raise ValueError(f'"{CORRECTION_ITEM}" names the edited report. Rename the question')
        return self


Step = Annotated[
    Instructions
    | Questionnaire
    | PupilBaseline
    | Dictation
    | Labels
    | OtherText
    | Ellipses
    | ChestBox
    | Correction
    | Flash
    | Marks
    | Outlines
    | Questions
    | Advice
    | Reports,
    Field(discriminator="kind"),
]


class Layout(Model):
    """The study file's `[layout]`: how a case stands on the screen."""

    images: Literal["side_by_side", "switch", "two_monitors"] = "side_by_side"
    history_column: str = ""
    """The clinical history, shown above the images."""


class Gate(BaseStep):
    """Stands before each case, and is seen only while the image or a device is not ready."""

    kind: Literal["gate"] = "gate"


class Between(BaseStep):
    """Follows each case."""

    kind: Literal["between"] = "between"
