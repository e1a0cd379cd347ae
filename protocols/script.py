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
    Look | Zoom | Drag | Reset | Key | Say | Wait | WaitForSpeech | Screenshot | Plant,
    Field(discriminator="do"),
]


class CaseScript(Model):
    actions: tuple[Action, ...] = ()
    """On the dictation screen."""
    labels: tuple[str, ...] = ()
    other: str = "not specified"
    ellipses: tuple[Ellipse, ...] = ()
    chest_box_px: tuple[float, float, float, float] | None = None
    corrections: dict[str, str] = {}  # noqa: RUF012
    """Text to find in the transcript, and what to type in its place."""


class Script(Model):
    cases: tuple[CaseScript, ...] = Field(min_length=1)
    """By each case's place in the reader's list, and from the top again when they run out."""
    stop_after: int | None = Field(default=None, ge=1)
    """End the sitting after this many readings."""
    screenshots: Path | None = None
    """A folder that gets a picture of every screen."""

    @property
    def spoken_texts(self) -> set[str]:
        return {act.text for case in self.cases for act in case.actions if isinstance(act, Say)}
