"""Parts a reading at its advice, as what is marked before that is unaided and the rest is not."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import NamedTuple

from collector.analysis.engine.viewing import Viewing
from protocols.steps import Advice, BaseStep


class Stage(NamedTuple):
    advice: str
    """ "before" or "after", or empty in a reading with no advice."""
    other_steps: tuple[BaseStep, ...] = ()
    """Those of the other stage, whose answers do not count here."""
    until_s: float = math.inf
    """The gaze up to here led to its answers."""


def stages_with(kinds: Collection[str], viewing: Viewing) -> list[Stage]:
    """Those that have a step of these kinds, in order, or else the last."""
    steps = [step for step in viewing.study.steps if step.is_for(viewing.reading.trial.condition)]
    at = next((at for at, step in enumerate(steps) if isinstance(step, Advice)), None)
    if at is None:
        return [Stage("")]
    before, after, views = tuple(steps[:at]), tuple(steps[at:]), viewing.records("views")
    shown_s = views["timestamp"][views["step"] == after[0].name.encode()].min(initial=math.inf)
    unaided, aided = Stage("before", after, float(shown_s)), Stage("after", before)
    own = ((unaided, before), (aided, after))
    return [stage for stage, steps in own if any(s.kind in kinds for s in steps)] or [aided]
