"""The steps that a study is composed of. Each kind has one model here and one screen in `ui`."""

from __future__ import annotations

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, model_validator

from protocols.model import Model


class BaseStep(Model):
    kind: str
    name: str = ""
    """Names the step's answer in the session. It defaults to the kind."""
    prompt: str = ""
    """Replaces the line that tells the reader what to do."""

    tracks_gaze: ClassVar[bool] = False
    """A reading's gaze tables run to the end of its last such step. None can be returned to."""

    @model_validator(mode="before")
    @classmethod
    def _named_by_kind(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and not fields.get("name"):
            return {**fields, "name": fields.get("kind", cls.model_fields["kind"].default)}
        return fields


class Instructions(BaseStep):
    kind: Literal["instructions"] = "instructions"
    title: str = ""
    text: str
    every_case: bool = False
    """Among a case's steps, instructions are otherwise shown once in a sitting."""


class PupilBaseline(BaseStep):
    kind: Literal["pupil_baseline"] = "pupil_baseline"
    duration_s: float = Field(default=15, ge=1, le=300)


class Dictation(BaseStep):
    kind: Literal["dictation"] = "dictation"
    tracks_gaze: ClassVar[bool] = True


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


Step = Annotated[
    Instructions
    | PupilBaseline
    | Dictation
    | Labels
    | OtherText
    | Ellipses
    | ChestBox
    | Correction,
    Field(discriminator="kind"),
]


class Gate(BaseStep):
    """Stands before each case, and is seen only while the image or a device is not ready."""

    kind: Literal["gate"] = "gate"


class Between(BaseStep):
    """Follows each case."""

    kind: Literal["between"] = "between"
