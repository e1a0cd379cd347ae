"""An entry of a registry of measures, and the error of a measure that has no value."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from protocols.errors import UserError

Function = TypeVar("Function", bound=Callable[..., object])


class Undefined(UserError):
    """The measure has no value for this input, such as a path's angles with one fixation."""


@dataclass(frozen=True)
class Measure(Generic[Function]):
    function: Function
    description: str
    kind: Literal["distance", "similarity", "descriptive"] = "descriptive"
