"""Signs of fatigue in each reading, and their trend over a session (Pershin et al. 2022)."""

from __future__ import annotations

from collections import defaultdict
from functools import cache, partial

import numpy as np
import pandas as pd

from collector.analysis.attention.fixations import Mask, Plane
from collector.analysis.attention.search import coverage_gains
from collector.analysis.engine.case_maps import case_map
from collector.analysis.engine.cohort import Cohort
from collector.analysis.engine.contract import Analysis, Sheet, measured, parts, ratio
from collector.analysis.engine.summaries import with_adjusted_p
from collector.analysis.engine.viewing import Viewing
from collector.analysis.measure import Undefined
from collector.analysis.statistics import trend
from protocols.geometry import Floats

MEASURES = ("lung_coverage", "information_gain_per_s", "blinks_per_min", "duration_s")
_CELLS = 192


def lung_region(viewing: Viewing) -> str:
    return "mask" if viewing.options.lung_masks else "chest box" if viewing.chest_box else "image"


def _lungs(viewing: Viewing, plane: Plane) -> Mask:
    shape = plane.grid(_CELLS)
    if folder := viewing.options.lung_masks:
        cells = case_map(folder, viewing.reading.trial.case.id, plane, shape)
        # Not half the highest value, as a mask may number the two lungs 1 and 2.
        lit = cells[cells > 0]
        return np.asarray(cells >= np.percentile(lit, 25) / 2 if len(lit) else cells > 0)
    centres = np.moveaxis(np.indices(shape)[::-1], 0, -1) + 0.5
    return (viewing.chest_box or plane.rect_px).contains(centres * plane[2:] / shape[::-1])


def gains(viewing: Viewing) -> tuple[Floats, Floats]:
    """The start of each fixation on the main image, and the share of the lungs that it added.

    The slices of a series count alike, whether or not they were looked at.
    """
    main = viewing.info.images[0]
    if not len(viewing.records("fixations")):
        raise Undefined("no gaze")
    starts_s: list[Floats] = [np.zeros(0)]
    added: list[Floats] = [np.zeros(0)]
    for plane in (plane for plane in viewing.planes if plane.image == main.name):
        fixations = viewing.fixations(plane).on_image()
        starts_s.append(fixations.start_s)
        added.append(
            coverage_gains(fixations, plane, _lungs(viewing, plane), viewing.options.field_deg)
        )
    return np.concatenate(starts_s), np.concatenate(added) / main.frames


def _of_reading(viewing: Viewing, sheet: Sheet) -> None:
    info, losses, gained = viewing.info, viewing.records("blinks"), cache(partial(gains, viewing))
    if not len(viewing.records("fixations")) or not info.duration_s:
        sheet.notes.add("A reading with no gaze has no signs of fatigue, and is left out.")
        return
    blinks = losses["kind"] == b"blink"
    seen_s = info.duration_s - (losses["timestamp_end"] - losses["timestamp_start"])[~blinks].sum()
    minutes = (info.zero_s - viewing.reading.session.info.started_s) / 60
    if lung_region(viewing) != "mask":
        sheet.notes.add("Without --lung-masks, coverage is of the chest box, or else of the image.")
    sheet.add(
        "fatigue",
        {"order": info.number, "minutes": minutes, "lung_region": lung_region(viewing)}
        | measured(
            lung_coverage=lambda: gained()[1].sum(),
            information_gain_per_s=lambda: gained()[1].sum() / info.duration_s,
            mean_coverage=lambda: gained()[1] @ (1 - gained()[0] / info.duration_s),
            blinks_per_min=ratio(60 * blinks.sum(), seen_s, "the eye was never seen"),
            duration_s=info.duration_s,
        ),
    )


def _summarise(cohort: Cohort) -> None:
    table = cohort.frame("fatigue")
    if table.empty:
        return
    by_reader: dict[str, pd.DataFrame] = {"(all)": table}
    by_reader |= {str(reader): rows for reader, rows in table.groupby("reader")}
    tests = defaultdict(list)
    for reader, rows in by_reader.items():
        for measure in MEASURES:
            line = partial(trend, rows["order"], rows[measure], rows["session"])
            cells = measured(**parts(line, "slope_per_reading", "r", "p_value"))
            about = {"reader": reader, "measure": measure, "readings": int(rows[measure].count())}
            tests[rows is table].append(about | cells)
    cohort.write(
        "fatigue_trends", (row for rows in tests.values() for row in with_adjusted_p(rows))
    )
    with cohort.figure("fatigue", "Over a session: mean ± SE", len(MEASURES)) as panels:
        for axes, measure in zip(panels, MEASURES, strict=True):
            values = table.groupby("order")[measure]
            axes.errorbar(values.mean().index, values.mean(), values.sem().fillna(0), marker=".")
            axes.set(xlabel="Reading of the session", ylabel=measure)
            axes.locator_params("x", integer=True)


ANALYSIS = Analysis(_of_reading, summarise=_summarise)
