"""A script: what a simulated reader does, for demos, rehearsals and tests."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, JsonValue

from protocols.model import Model
from protocols.session import Ellipse

ImagePoint = tuple[float, float]


class Look(Model):
    """A simulated eye rests on a point of an image."""

    do: Literal["look"]
    at: ImagePoint
    image: str = "image"
    seconds: float = Field(default=0.4, ge=0)


class LookAtArea(Model):
    """A simulated eye rests on the middle of a named area, or of the first that begins so."""

    do: Literal["look_at_area"]
    area: str
    seconds: float = Field(default=0.4, ge=0)


class Scroll(Model):
    """Turns the wheel towards the reader: through an image's slices, or down an area's text."""

    do: Literal["scroll"]
    notches: int
    image: str = "image"
    area: str = ""


class Zoom(Model):
    do: Literal["zoom"]
    at: ImagePoint
    image: str = "image"
    notches: int


class Drag(Model):
    """With the middle button to pan, or the right one to window."""

    do: Literal["pan", "window"]
    by: tuple[int, int]
    image: str = "image"


class Reset(Model):
    do: Literal["reset"]


class Key(Model):
    do: Literal["key"]
    key: str
    """As Qt spells it: "Up", "Ctrl+Z"."""


class Say(Model):
    """Starts to speak a text in the synthetic voice. The next action does not wait for its end."""

    do: Literal["say"]
    text: str


class Wait(Model):
    do: Literal["wait"]
    seconds: float = Field(ge=0)


class WaitForSpeech(Model):
    """Until a voice has been heard, and then silence."""

    do: Literal["wait_for_speech"]
    silence_s: float = 1.0


class Screenshot(Model):
    do: Literal["screenshot"]
    file: Path


class Plant(Model):
    """A fault in the simulated tracker, such as a blink."""

    do: Literal["plant"]
    fault: str
    options: dict[str, JsonValue] = {}  # noqa: RUF012


Action = Annotated[
    Look
    | LookAtArea
    | Scroll
    | Zoom
    | Drag
    | Reset
    | Key
    | Say
    | Wait
    | WaitForSpeech
    | Screenshot
    | Plant,
    Field(discriminator="do"),
]


Reply = float | str | tuple[str, ...]
"""A number, an option's words or number, several options, or a text."""


class DrawnMark(Model):
    points_px: tuple[ImagePoint, ...] = Field(min_length=1)
    """One for a point, or an outline's corners."""
    image: str = "image"
    frame: int = 0
    rating: int = 1


class CaseScript(Model):
    actions: tuple[Action, ...] = ()
    """On the first screen that tracks gaze, other than a flash."""
    on: dict[str, tuple[Action, ...]] = {}  # noqa: RUF012
    """Actions by the name of a step, or by the column of a rated report."""
    answers: dict[str, dict[str, Reply]] = {}  # noqa: RUF012
    """By the same names, and then by question. Any other question gets a middling answer."""
    marks: tuple[DrawnMark, ...] = ()
    outlines: tuple[DrawnMark, ...] = ()
    labels: tuple[str, ...] = ()
    other: str = "not specified"
    ellipses: tuple[Ellipse, ...] = ()
    chest_box_px: tuple[float, float, float, float] | None = None
    corrections: dict[str, str] = {}  # noqa: RUF012
    """Text to find in the transcript or a report, and what to type in its place."""


class Script(Model):
    cases: tuple[CaseScript, ...] = Field(min_length=1)
    """By each case's place in the reader's list, and from the top again when they run out."""
    answers: dict[str, dict[str, Reply]] = {}  # noqa: RUF012
    """To questionnaires, by step and then by question."""
    stop_after: int | None = Field(default=None, ge=1)
    """End the sitting after this many readings."""
    screenshots: Path | None = None
    """A folder that gets a picture of every screen."""

    @property
    def spoken_texts(self) -> set[str]:
        lists = [actions for case in self.cases for actions in (case.actions, *case.on.values())]
        return {act.text for actions in lists for act in actions if isinstance(act, Say)}
