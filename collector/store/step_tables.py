"""What readers were shown, answered and drew, as tables. docs/steps.md describes their columns."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import JsonValue, TypeAdapter

from collector.store.hdf5 import Records, to_records
from collector.store.story import ReadingStory, Story
from protocols.answers import Answer, Mark
from protocols.errors import UserError
from protocols.events import ReadingEnded, StepEnded
from protocols.geometry import Rect
from protocols.lesions import parse_lesions
from protocols.session import Ellipse
from protocols.showing import cell, shown_in
from protocols.steps import Advice, BaseStep, Drawing, Flash, Marks, Outlines, Questions, Reports
from protocols.study import Study

Row = tuple[Any, ...]

_ANSWERS = TypeAdapter(tuple[Answer, ...])
_MARKS = TypeAdapter(tuple[Mark, ...])
_TEXTS = TypeAdapter(tuple[str, ...])
_ELLIPSES = TypeAdapter(tuple[Ellipse, ...])
_BOX: TypeAdapter[Rect | None] = TypeAdapter(Rect | None)
_ANSWER = {"step": str, "item": str, "about": str, "text": str, "number": float}
_POINT = {"image": str, "frame": int, "x_position": float, "y_position": float}
_RATED = {"rating": int, "timestamp": float}
_SHOWN = {"step": str, "condition": str, "item": str, "place": int}
_SHOWN |= {"text": str, "number": float, "picture": str}
_FLASH = {"step": str, "timestamp_start": float, "timestamp_end": float}
_FLASH |= {"planned_s": float, "shown_s": float}


def step_tables(story: ReadingStory, study: Study, reader: str) -> dict[str, Records]:
    """Every reading has every table, so that those of a study can be joined."""
    reached = {event.step for event in story.steps}
    steps = [step for step in study.steps if step.name in reached]
    return {
        "answers": _table(_ANSWER | {"timestamp": float}, _answers(story, steps)),
        "marks": _table({"step": str, "mark": int} | _POINT | _RATED, _points(story, steps, Marks)),
        "outlines": _table(
            {"step": str, "outline": int} | _POINT | _RATED, _points(story, steps, Outlines)
        ),
        "lesions": _table(
            {"step": str, "lesion": int} | _POINT | {"radius_px": float}, _lesions(story, steps)
        ),
        "shown": _table(_SHOWN, _shown(story, steps, study, reader)),
        "flashes": _table(_FLASH, _flashes(story, steps)),
    }


def answered_in_info(story: ReadingStory) -> dict[str, Any]:
    """The fields of a `ReadingInfo` that come from answers."""
    return {
        "labels": _TEXTS.validate_python(story.answer_to("labels") or ()),
        "other_texts": _TEXTS.validate_python(story.answer_to("other_text") or ()),
        "answers": story.answers,
    }


def ellipses_of(story: ReadingStory) -> tuple[Ellipse, ...]:
    return _ELLIPSES.validate_python(story.answer_to("ellipses") or ())


def chest_box_of(story: ReadingStory) -> Rect | None:
    return _BOX.validate_python(story.answer_to("chest_box"))


def questionnaires_table(story: Story) -> Records:
    def rows() -> Iterator[Row]:
        done = 0
        for event in story.events:
            if isinstance(event, ReadingEnded):
                done += event.outcome == "finished"
            elif isinstance(event, StepEnded) and event.step_kind == "questionnaire":
                yield from ((*row, done) for row in _answer_rows(event.step, event.answer, 0))

    return _table(_ANSWER | {"time_s": float, "cases_done": int}, rows())


def _table(types: Mapping[str, type], rows: Iterator[Row]) -> Records:
    columns = list(zip(*rows, strict=True)) or [()] * len(types)
    return to_records(
        {
            name: np.array(values, np.int32 if kind is int else kind)
            for (name, kind), values in zip(types.items(), columns, strict=True)
        }
    )


def _or_nan(number: float | None) -> float:
    return math.nan if number is None else number


def _answer_rows(step: str, answer: JsonValue, zero_s: float) -> Iterator[Row]:
    for given in _ANSWERS.validate_python(answer or ()):
        yield (
            step,
            given.item,
            given.about,
            given.text,
            _or_nan(given.number),
            given.time_s - zero_s,
        )


def _answers(story: ReadingStory, steps: Sequence[BaseStep]) -> Iterator[Row]:
    for step in steps:
        if isinstance(step, Questions | Advice | Reports):
            yield from _answer_rows(step.name, story.answers.get(step.name), story.zero_s)


def _points(story: ReadingStory, steps: Sequence[BaseStep], kind: type[Drawing]) -> Iterator[Row]:
    for step in steps:
        if isinstance(step, kind):
            marks = _MARKS.validate_python(story.answers.get(step.name) or ())
            for number, mark in enumerate(sorted(marks, key=lambda mark: mark.time_s), 1):
                timestamp = mark.time_s - story.zero_s
                for point in mark.points_px:
                    yield step.name, number, mark.image, mark.frame, *point, mark.rating, timestamp


def _lesions(story: ReadingStory, steps: Sequence[BaseStep]) -> Iterator[Row]:
    for step in steps:
        if isinstance(step, Drawing) and (truth := cell(story.started.trial, step.truth_column)):
            # A cell that an earlier version let through must not stop a recovery.
            try:
                lesions = parse_lesions(truth)
            except UserError as error:
                logging.getLogger(__name__).warning("%s has no true lesions. %s", story.id, error)
                continue
            for number, lesion in enumerate(lesions, 1):
                yield step.name, number, *lesion


def _shown(
    story: ReadingStory, steps: Sequence[BaseStep], study: Study, reader: str
) -> Iterator[Row]:
    trial = story.started.trial
    for step in steps:
        for shown in shown_in(step, study, trial, reader):
            content = shown.text, _or_nan(shown.number), shown.picture
            yield step.name, trial.condition, shown.item, shown.place, *content


def _flashes(story: ReadingStory, steps: Sequence[BaseStep]) -> Iterator[Row]:
    """From the first frame with the image to the first without it."""
    for step in steps:
        if isinstance(step, Flash):
            views = (view for view in story.timed_views if view.step == step.name)
            start = next((view.timestamp for view in views if view.view.images), None)
            if start is not None:
                end = next((view.timestamp for view in views if not view.view.images), math.nan)
                yield step.name, start, end, step.duration_ms / 1000, end - start
