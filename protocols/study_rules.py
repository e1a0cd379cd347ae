"""Mistakes between the settings of a study file, each of which is valid alone.

The rules read the raw file and pass over what has the wrong type, which validation reports.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from protocols.mistakes import quoted, suggest
from protocols.readers import reader_id_problem
from protocols.sheets import column_key
from protocols.step_rules import step_mistakes
from protocols.toml_file import Keys, Mistake

Raw = dict[str, Any]

FOLLOWS = {"ellipses": "labels", "other_text": "labels", "correction": "dictation"}
ONCE_A_CASE = ("dictation", "labels", "other_text", "ellipses", "chest_box", "correction")
STEP_OF_LABEL_TYPE = {"ellipse": "ellipses", "text": "other_text"}
RESERVED_LABELS = (
    *("id", "split", "eye_tracking_data_discarded", "image", "dicom_id", "subject_id"),
    *("image_size_x", "image_size_y", "xmin", "ymin", "xmax", "ymax", "certainty"),
    "frame",
)
"""Labels become columns beside these."""


def study_mistakes(study: Raw) -> Iterator[Mistake]:
    yield from _step_mistakes(study)
    yield from step_mistakes(study)
    yield from _label_mistakes(study)
    yield from _sampling_mistakes(_get(study, "sampling", dict))
    yield from _assignment_mistakes(_get(study, "assignment", dict))


def _get(table: Raw, key: str, kind: type) -> Any:
    return table[key] if isinstance(table.get(key), kind) else kind()


def _tables(study: Raw, key: str) -> list[Raw]:
    return [entry if isinstance(entry, dict) else {} for entry in _get(study, key, list)]


def _kinds(study: Raw, key: str) -> list[str]:
    return [_get(step, "kind", str) for step in _tables(study, key)]


def _repeats(keys: Keys, names: Sequence[object], way_out: str) -> Iterator[Mistake]:
    seen = set()
    for at, name in enumerate(names):
        folded = str(name).strip().casefold()
        if folded and folded in seen:
            yield (*keys, at), f"{quoted(name)} is there twice. {way_out}"
        seen.add(folded)


def _step_mistakes(study: Raw) -> Iterator[Mistake]:
    kinds = _kinds(study, "steps")
    for at, kind in enumerate(kinds):
        if kind in FOLLOWS and FOLLOWS[kind] not in kinds[:at]:
            yield (
                ("steps", at),
                f'"{kind}" needs a "{FOLLOWS[kind]}" step before it. Add or move one.',
            )
        if kind in ONCE_A_CASE and kind in kinds[:at]:
            yield ("steps", at), f'a case can have only one "{kind}" step. Remove this one.'
    for key in study:
        steps = _tables(study, key)
        names = [step.get("name") or step.get("kind", "") for step in steps if "kind" in step]
        if len(names) == len(steps):
            # A second dictation, say, has had its own message.
            names = ["" if n in ONCE_A_CASE and kinds.count(n) > 1 else n for n in names]
            yield from _repeats((key,), names, 'Give each step its own name = "...".')


def _label_mistakes(study: Raw) -> Iterator[Mistake]:
    labels, kinds = _tables(study, "labels"), _kinds(study, "steps")
    names = [_get(label, "name", str) for label in labels]
    yield from _repeats(("labels",), names, "Rename or remove one.")
    yield from _repeats(("certainties",), _get(study, "certainties", list), "Remove one.")
    for at, name in enumerate(names):
        if column_key(name) in RESERVED_LABELS:
            yield ("labels", at), f"{quoted(name)} is a column of the exported tables. Rename it."
    if "labels" not in kinds:
        return
    if not labels:
        yield ("steps", kinds.index("labels")), "there is no label to choose. Add labels = [...]."
    types = [label.get("type", "ellipse") for label in labels]
    for label_type, kind in STEP_OF_LABEL_TYPE.items():
        if label_type in types and kind not in kinds:
            way_out = 'Add one, or give such labels type = "flag".'
            message = f'a label of type "{label_type}" needs an "{kind}" step. {way_out}'
            yield ("labels", types.index(label_type)), message
    if "ellipses" in kinds and study.get("certainties") == []:
        yield ("certainties",), "each ellipse needs a certainty. List at least one."


def _sampling_mistakes(sampling: Raw) -> Iterator[Mistake]:
    shares = _get(sampling, "shares", dict)
    for needed in ("size", "share_by"):
        if shares and needed not in sampling:
            yield ("sampling", "shares"), f'shares need "{needed}". Add it under [sampling].'
    if "share_by" in sampling and not shares:
        yield ("sampling", "share_by"), "this does nothing alone. Add shares = { value = 0.2 }."
    total = sum(share for share in shares.values() if isinstance(share, int | float))
    if total > 1 + 1e-9:
        yield ("sampling", "shares"), f"they add up to {total:g}. The whole sample is 1."


def _assignment_mistakes(plan: Raw) -> Iterator[Mistake]:
    readers, conditions = (
        _get(plan, "readers", list),
        list(map(str, _get(plan, "conditions", list))),
    )
    for key in ("readers", "practice"):
        yield from _repeats(("assignment", key), _get(plan, key, list), "Remove one.")
    for at, reader in enumerate(readers):
        if problem := reader_id_problem(str(reader)):
            yield ("assignment", "readers", at), problem
    if plan.get("sets") == "separate" and not readers:
        yield ("assignment", "sets"), 'separate sets need readers = ["r1", "r2"]. List them.'
    if plan.get("overlap") and plan.get("sets") != "separate":
        yield ("assignment", "overlap"), 'this needs sets = "separate". Add that, or remove this.'
    for key in ("crossover", "first_condition"):
        if plan.get(key) and not conditions:
            yield ("assignment", key), 'this needs conditions = ["a", "b"]. List them.'
    if plan.get("crossover"):
        yield from _repeats(("assignment", "conditions"), conditions, "A crossover has each once.")
    first = _get(plan, "first_condition", str)
    if first and conditions and first not in conditions:
        message = f"{quoted(first)} is not a condition. {suggest(first, conditions)}"
        yield ("assignment", "first_condition"), message
