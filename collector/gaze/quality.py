"""How well one reading was tracked, by REFLACX's rules."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from collector.gaze.sampling import longest_step_s, measure_rate_hz, reach_px
from protocols.gaze import EyeEvent, GazeQuality, QualityRules
from protocols.geometry import Floats, Points, ScreenGeometry
from protocols.samples import Gaze


def assess(
    gaze: Gaze,
    events: Iterable[EyeEvent],
    start_s: float,
    end_s: float,
    screen: ScreenGeometry,
    rules: QualityRules,
) -> GazeQuality:
    """Judge the span from `start_s` to `end_s`. The samples and events may reach beyond it.

    Loss is measured on the samples, so it also counts dropouts too short to end a fixation, a loss
    that the parser has not yet announced, and time in which no sample came.
    """
    gaze = gaze[(gaze["time_s"] >= start_s) & (gaze["time_s"] <= end_s)]
    events = [event for event in events if event.end_s > start_s and event.start_s < end_s]
    points_px = np.stack([gaze["x_px"], gaze["y_px"]], axis=-1)
    seen = (np.abs(points_px - screen.rect_px.centre) <= reach_px(screen)).all(axis=-1)
    rate_hz = measure_rate_hz(gaze["time_s"])
    losses_s, gaps_s = _losses_and_gaps_s(gaze["time_s"], seen, start_s, end_s, rate_hz)
    span_s = end_s - start_s
    fraction = min(1.0, losses_s.sum() / span_s) if seen.any() and span_s > 0 else 1.0
    longest_s = losses_s.max(initial=0)

    reasons = []
    if not len(gaze):
        reasons.append("The eye tracker sent nothing.")
    elif not seen.any():
        reasons.append("The eye tracker could not see your eyes.")
    else:
        mostly_gaps = gaps_s.sum() > losses_s.sum() / 2
        what = "The eye tracker sent nothing" if mostly_gaps else "Your eyes could not be seen"
        if longest_s > min(rules.warn_loss_s, rules.discard_loss_s):
            reasons.append(f"{what} for {longest_s:.1f} seconds in a row.")
        if fraction > min(rules.warn_loss_fraction, rules.discard_loss_fraction):
            reasons.append(f"{what} for {fraction:.0%} of the time.")
    discard = longest_s > rules.discard_loss_s or fraction > rules.discard_loss_fraction
    off_screen = ~screen.rect_px.contains(points_px[seen])
    points_px[~seen] = np.nan
    return GazeQuality(
        verdict="discard" if discard else "warn" if reasons else "pass",
        reasons=tuple(reasons),
        loss_fraction=fraction,
        longest_loss_s=longest_s,
        rate_hz=rate_hz,
        gap_count=len(gaps_s),
        gap_s=gaps_s.sum(),
        blink_count=sum(event.kind == "blink" for event in events),
        precision_rms_deg=_precision_deg(gaze, points_px, events, screen),
        off_screen_fraction=off_screen.mean() if len(off_screen) else math.nan,
        median_distance_mm=finite_median(gaze["distance_mm"]),
    )


def finite_median(values: Floats) -> float:
    """NaN, with no warning, where nothing is known."""
    known = values[np.isfinite(values)]
    return float(np.median(known)) if len(known) else math.nan


def _losses_and_gaps_s(
    time_s: Floats, seen: NDArray[np.bool_], start_s: float, end_s: float, rate_hz: float
) -> tuple[Floats, Floats]:
    """The length of each unbroken loss of any kind, and of each gap."""
    if math.isnan(rate_hz):
        whole_s = np.array([max(0.0, end_s - start_s)])
        return whole_s, whole_s
    period_s = 1 / rate_hz
    # Each sample stands for the time up to the next. One more stands before the span.
    steps_s = np.diff(np.concatenate([[start_s - period_s], time_s, [end_s]]))
    is_gap = steps_s > longest_step_s(rate_hz)
    missing_s = np.where(is_gap, steps_s - period_s, 0)
    seen = np.concatenate([[True], seen])
    lost_s = np.where(seen, missing_s, steps_s)
    return np.add.reduceat(lost_s, np.flatnonzero(seen)), missing_s[is_gap]


def _precision_deg(
    gaze: Gaze, points_px: Points, events: list[EyeEvent], screen: ScreenGeometry
) -> float:
    time_s = np.ascontiguousarray(gaze["time_s"])
    per_fixation = []
    for event in events:
        if event.kind == "fixation":
            first, stop = np.searchsorted(time_s, (event.start_s, event.end_s))
            px_per_deg = screen.px_per_deg((event.x_px, event.y_px), event.distance_mm)
            squares = ((np.diff(points_px[first:stop], axis=0) / px_per_deg) ** 2).sum(axis=-1)
            squares = squares[np.isfinite(squares)]
            if len(squares):
                per_fixation.append(math.sqrt(squares.mean()))
    return finite_median(np.array(per_fixation))
