"""Gaze on each true lesion and each of the reader's ellipses, and why lesions were missed."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np

from collector.analysis.attention.fixations import Plane
from collector.analysis.attention.search import attention_class, miss_class, on_finding
from collector.analysis.attention.shapes import in_ellipses
from collector.analysis.engine.cohort import Cohort
from collector.analysis.engine.conditions import in_each_condition
from collector.analysis.engine.contract import Analysis, Row, Sheet, known, measured
from collector.analysis.engine.figures import bar_chart
from collector.analysis.engine.summaries import ReaderMeans
from collector.analysis.engine.viewing import Viewing
from protocols.errors import UserError
from protocols.geometry import Rect
from protocols.lesions import Lesion, parse_lesions
from protocols.mistakes import quoted
from protocols.showing import cell

OUTCOMES = ("found", "search", "recognition", "decision")
_MARKING = ("marks", "outlines", "ellipses")


class Finding(NamedTuple):
    source: str
    number: int
    label: str
    plane: Plane
    box_px: Rect
    found: bool


def _in_the_case(lesions: list[Lesion], viewing: Viewing) -> list[Lesion]:
    """One that could not be shown would pass for a search error, or take another image's gaze."""
    frames = {image.name: image.frames for image in viewing.info.images}
    for lesion in lesions:
        if lesion.frame >= frames.get(lesion.image, 0):
            lacked = f"slice {lesion.frame + 1} of " if lesion.image in frames else ""
            raise UserError(f"the case has no {lacked}image {quoted(lesion.image)}.")
    return lesions


def _lesions(viewing: Viewing, sheet: Sheet) -> list[Lesion]:
    if any(step.kind in _MARKING for step in viewing.reading.unanswered_steps):
        sheet.notes.add("A reading cut short before its marks were made can have missed nothing.")
        return []
    if column := viewing.options.truth_column:
        try:
            return _in_the_case(parse_lesions(cell(viewing.reading.trial, column)), viewing)
        except UserError as error:
            sheet.notes.add(f"The worklist's column {quoted(column)} was not used: {error}")
            return []
    names = "image", "frame", "x_position", "y_position", "radius_px"
    # Two steps may name the same truth.
    return list(dict.fromkeys(Lesion(*(row[n] for n in names)) for row in viewing.rows("lesions")))


def _marked(viewing: Viewing, lesions: list[Lesion], sheet: Sheet) -> set[int]:
    """A mark finds the nearest lesion that it lies in, and a shape each whose centre it holds."""
    found = set()
    for mark in viewing.rows("marks"):
        point = mark["x_position"], mark["y_position"]
        within = [
            (distance, at)
            for at, lesion in enumerate(lesions)
            if lesion[:2] == (mark["image"], mark["frame"])
            and (distance := math.dist(point, lesion[2:4])) <= lesion.radius_px
        ]
        found |= {min(within)[1]} if within else set()
        sheet.add("marks", mark | {"lesion": min(within)[1] + 1 if within else 0})
    outlines: dict[tuple[Any, ...], list[tuple[float, float]]] = defaultdict(list)
    for row in viewing.rows("outlines"):
        key = row["image"], row["frame"], row["step"], row["outline"]
        outlines[key].append((row["x_position"], row["y_position"]))
    for at, lesion in enumerate(lesions):
        boxes = viewing.boxes(viewing.plane(*lesion[:2]))
        drawn = [
            np.array(corners, np.float32)
            for key, corners in outlines.items()
            if key[:2] == lesion[:2]
        ]
        in_outline = any(
            cv2.pointPolygonTest(corners, lesion[2:4], False) >= 0 for corners in drawn
        )
        if in_outline or in_ellipses(np.array([lesion[2:4]]), boxes)[0]:
            found.add(at)
    return found


def findings_of(viewing: Viewing, sheet: Sheet) -> Iterator[Finding]:
    lesions = _lesions(viewing, sheet)
    marked = _marked(viewing, lesions, sheet)
    for at, (image, frame, x, y, r) in enumerate(lesions):
        box = Rect(x - r, y - r, x + r, y + r)
        yield Finding("truth", at + 1, "", viewing.plane(image, frame), box, at in marked)
    for at, ellipse in enumerate(viewing.ellipses):
        plane = viewing.plane(ellipse.image, ellipse.frame)
        yield Finding("ellipse", at + 1, "|".join(ellipse.labels), plane, ellipse.rect_px, True)


def gaze_on(finding: Finding, viewing: Viewing) -> Row:
    fixations = viewing.fixations(finding.plane).on_image()
    on = on_finding(fixations, finding.box_px, viewing.options.field_deg)
    hits = fixations[on]
    dwell_s = float(hits.duration_s.sum())
    return measured(
        outcome="found" if finding.found else miss_class(dwell_s, viewing.options.decision_s),
        attention=attention_class(np.bincount(hits.fixation) > 0),
        fixations=hits.count,
        visits=hits.visits,
        dwell_s=dwell_s,
        dwell_inside_s=fixations.duration_s[in_ellipses(fixations.xy_px, finding.box_px)].sum(),
        first_fixation_s=known(next(iter(hits.start_s), math.nan), "never fixated"),
    )


def _of_reading(viewing: Viewing, sheet: Sheet) -> None:
    if not len(viewing.records("fixations")):
        sheet.notes.add("A reading with no gaze tells nothing of its findings, and is left out.")
        return
    for finding in findings_of(viewing, sheet):
        about = {"source": finding.source, "finding": finding.number, "label": finding.label}
        place = dict(zip(("x_px", "y_px"), finding.box_px.centre, strict=True))
        sheet.add("findings", about | finding.plane.columns | place | gaze_on(finding, viewing))


def _summarise(cohort: Cohort) -> None:
    measures = "first_fixation_s", "dwell_s"
    rows = ReaderMeans(cohort.rows("findings"), ["source"], "outcome", measures).summary()
    cohort.write("findings_summary", rows)
    tally = Counter(
        (r["reader"], r["outcome"]) for r in cohort.rows("findings") if r["source"] == "truth"
    )
    readers = sorted({reader for reader, _ in tally})
    cohort.write("misses", ({"reader": r} | {o: tally[r, o] for o in OUTCOMES} for r in readers))
    if not tally:
        cohort.note("Misses need the true lesions: a step's truth_column, or --truth-column.")
    if rows:
        with cohort.figure("findings", "Gaze on findings", 2 + bool(tally)) as panels:
            named = [row | {"name": f"{row['source']}: {row['outcome']}"} for row in rows]
            for axes, measure in zip(panels, measures, strict=False):
                bar_chart(
                    axes,
                    [r for r in named if r["measure"] == measure],
                    "name",
                    title=f"{measure} ± SE",
                )
            if tally:
                totals = [
                    {"outcome": o, "lesions": sum(tally[r, o] for r in readers)} for o in OUTCOMES
                ]
                bar_chart(panels[2], totals, "outcome", "lesions")


ANALYSIS = Analysis(_of_reading, summarise=in_each_condition(_summarise))
