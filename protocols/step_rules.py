"""Mistakes in how a study's steps fit together. Like `study_rules`, these read the raw file."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from protocols.mistakes import quoted, suggest
from protocols.showing import CONDITION
from protocols.toml_file import Keys, Mistake

Raw = dict[str, Any]

LISTS = ("opening", "steps", "closing")
NEED_A_CASE = (
    *("dictation", "labels", "other_text", "ellipses", "chest_box", "correction"),
    *("flash", "marks", "outlines", "questions", "advice", "reports"),
)


def step_mistakes(study: Raw) -> Iterator[Mistake]:
    conditions = [str(name) for name in _list(_table(study.get("assignment")), "conditions")]
    lists = {key: [_table(step) for step in _list(study, key)] for key in LISTS}
    list_of: dict[str, str] = {}
    for key, steps in lists.items():
        for at, step in enumerate(steps):
            name = _name(step)
            if name and list_of.setdefault(name, key) != key:
                message = f"{quoted(name)} is in [[{list_of[name]}]] too."
                yield (key, at), f'{message} Give each step its own name = "...".'
            if key == "steps":
                yield from _in_a_case((key, at), step, steps[:at], conditions)
            else:
                yield from _outside_a_case((key, at), step)
    for condition in dict.fromkeys(conditions or [""]):
        own = [s for s in lists["steps"] if condition in (_list(s, "conditions") or [condition])]
        kinds = [step.get("kind") for step in own]
        if conditions and lists["steps"] and not any(kind in NEED_A_CASE for kind in kinds):
            yield ("steps",), f"no step shows a case in the condition {quoted(condition)}. Add one."


def _table(value: Any) -> Raw:
    return value if isinstance(value, dict) else {}


def _list(table: Raw, key: str) -> list[Any]:
    return table[key] if isinstance(table.get(key), list) else []


def _name(step: Raw) -> str:
    return str(step.get("name") or step.get("kind", ""))


def _outside_a_case(keys: Keys, step: Raw) -> Iterator[Mistake]:
    kind = step.get("kind")
    if kind in NEED_A_CASE:
        other = ', or make it a "questionnaire"' if kind == "questions" else ""
        yield keys, f'"{kind}" needs a case. Move it to [[steps]]{other}.'
    elif step.get("conditions"):
        yield (*keys, "conditions"), "only a case has a condition. Remove this."


def _in_a_case(
    keys: Keys, step: Raw, earlier: list[Raw], conditions: list[str]
) -> Iterator[Mistake]:
    if step.get("kind") == "questionnaire":
        yield keys, 'a case is asked about by "questions". Or move this to [[opening]].'
    elif step.get("once"):
        yield (*keys, "once"), "this is for [[opening]] and [[closing]]. Remove it."
    wanted = [str(name) for name in _list(step, "conditions")]
    parts = [step, *map(_table, _list(step, "panels"))]
    columns = [value for part in parts for key, value in part.items() if "column" in key]
    if not conditions and (wanted or CONDITION in str(columns)):
        yield keys, 'this depends on a condition. List conditions = ["a", "b"] under [assignment].'
    for name in wanted if conditions else ():
        if name not in conditions:
            message = f"{quoted(name)} is not a condition. {suggest(name, conditions)}"
            yield (*keys, "conditions"), message
    if again := step.get("asks_again"):
        asked = [_name(other) for other in earlier if other.get("kind") == "questions"]
        if again not in asked:
            way_out = suggest(str(again), asked) if asked else "Add one before this step."
            yield (
                (*keys, "asks_again"),
                f'{quoted(again)} is no earlier "questions" step. {way_out}',
            )
