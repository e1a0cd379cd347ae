"""The cases of a study."""

from __future__ import annotations

from protocols.model import Model


class Case(Model):
    id: str
    images: dict[str, str]
    """Each image's name and its path from the image root. The first is the main one, "image"."""
    columns: dict[str, str] = {}  # noqa: RUF012
    """The worklist's other cells, as text."""


class Trial(Model):
    """A case as one reader is to meet it."""

    case: Case
    key: str
    """Unique in that reader's list: the case's id, with a suffix for a planned repeat."""
    position: int
    """Its place in that reader's list, from 1."""
    condition: str = ""
    practice: bool = False
    break_before: bool = False
    repeat_of: str = ""
    """The key of the earlier trial of this case, from which a washout must pass."""
