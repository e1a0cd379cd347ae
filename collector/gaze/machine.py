"""The parser's compiled state machine. It takes one sample at a time, so chunks cannot matter.

Recent samples lie in a ring, as running sums, which makes the mean over any window two look-ups.
Positions are millimetres from the screen's centre. Indices count samples from the first.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numba import njit

from collector.gaze.sampling import MAX_OFF_SCREEN, longest_step_s
from collector.gaze.tuning import Tuning
from protocols.geometry import ScreenGeometry

Record = Any
"""A numpy record, or an array of them, whose fields compiled code reads as attributes."""

FIXATION, SACCADE, BLINK, LOST, GAP = range(5)
_FIXATING, _MOVING, _UNSEEN = range(3)
_TINY_MM2 = 1e-6

_SUMS = ("x", "y", "seen_x", "seen_y", "seen", "pupil", "pupils", "distance", "distances")
_SLOT = np.dtype([(name, "f8") for name in ("time_s", *_SUMS)])
"""A sample's time, and sums up to and including it. `x` and `y` hold still through a loss."""

EVENT = np.dtype(
    [("kind", "i8")]
    + [(name, "f8") for name in ("start_s", "end_s", "x", "y", "end_x", "end_y")]
    + [(name, "f8") for name in ("pupil_area", "distance_mm", "peak_deg_per_s")]
)

_STATE = np.dtype(
    [(name, "f8") for name in Tuning._fields]
    + [(name, "f8") for name in ("rate_hz", "longest_step_s", "stated_distance_mm")]
    + [(name, "f8") for name in ("centre_x_px", "centre_y_px", "mm_per_px_x", "mm_per_px_y")]
    + [(name, "i8") for name in ("mask", "ahead", "wide", "narrow", "settle", "dropout")]
    + [(name, "i8") for name in ("newest", "first", "last_seen", "mode", "start", "cursor")]
    + [(name, "i8") for name in ("calm", "from_fixation", "emitted")]
    + [(name, "f8") for name in ("x", "y", "mm_per_deg", "distance_mm", "start_s", "loss_start_s")]
    + [(name, "f8") for name in ("wide_noise", "narrow_noise", "noise_count", "noise_gain")]
    + [(name, "f8") for name in ("from_x", "from_y", "peak")]
    + [(f"before_{name}", "f8") for name in _SUMS[2:]]
)


def new_machine(screen: ScreenGeometry, rate_hz: float, tuning: Tuning) -> tuple[Record, Record]:
    """The state and the ring."""
    states = np.zeros(1, _STATE)
    s = states.view(np.recarray)[0]
    for name, value in tuning._asdict().items():
        s[name] = value
    s.rate_hz, s.longest_step_s = rate_hz, longest_step_s(rate_hz)
    s.stated_distance_mm = screen.distance_mm
    s.mm_per_deg = math.radians(screen.distance_mm)
    s.centre_x_px, s.centre_y_px = screen.rect_px.centre
    s.mm_per_px_x, s.mm_per_px_y = screen.mm_per_px
    s.wide = max(2, round(tuning.position_window_s * rate_hz))
    s.narrow = max(1, round(tuning.speed_window_s * rate_hz))
    s.ahead = max(s.wide + 2, round(tuning.look_ahead_s * rate_hz))
    s.settle = max(1, round(tuning.settle_s * rate_hz))
    s.dropout = int(tuning.max_dropout_s * rate_hz)
    s.noise_gain = 4 / (tuning.noise_memory_s * rate_hz)
    s.mask = 2 ** int(4 * (s.ahead + s.wide + s.settle)).bit_length() - 1
    s.mode, s.first, s.loss_start_s = _UNSEEN, 1, math.nan
    return states, np.zeros(s.mask + 1, _SLOT)


_inner = njit(cache=True, error_model="numpy", _nrt=False, no_cpython_wrapper=True)


@_inner
def _shift2(s: Record, ring: Record, a: int, b: int, c: int, d: int) -> Any:
    """The squared distance between the mean positions of samples a+1 to b and c+1 to d."""
    p, q, u, v = ring[a & s.mask], ring[b & s.mask], ring[c & s.mask], ring[d & s.mask]
    early, late = 1 / (b - a), 1 / (d - c)
    dx = (v.x - u.x) * late - (q.x - p.x) * early
    dy = (v.y - u.y) * late - (q.y - p.y) * early
    return dx * dx + dy * dy


@_inner
def _step2(s: Record, ring: Record, i: int, width: int) -> Any:
    """The squared step between the means of `width` samples up to i and after i."""
    p, q, u = ring[(i - width) & s.mask], ring[i & s.mask], ring[(i + width) & s.mask]
    dx, dy = u.x - 2 * q.x + p.x, u.y - 2 * q.y + p.y
    return (dx * dx + dy * dy) * (1 / (width * width))


@_inner
def _speed2(s: Record, ring: Record, i: int) -> Any:
    """The squared step at the narrow scale, with narrower means where the samples run out."""
    width = min(s.narrow, i - s.first + 1, s.newest - i)
    if width == s.narrow:
        return _step2(s, ring, i, s.narrow)
    return _step2(s, ring, i, width) * s.narrow / width if width > 0 else 0.0


@_inner
def _limit2(s: Record, deg_per_s: float, noises: float) -> Any:
    """A speed threshold, in the units of `_speed2`."""
    step_mm = deg_per_s * s.mm_per_deg * s.narrow / s.rate_hz
    return max(step_mm * step_mm, noises * noises * s.narrow_noise)


@_inner
def _is_seen(s: Record, ring: Record, i: int) -> Any:
    return ring[i & s.mask].seen > ring[(i - 1) & s.mask].seen


@_inner
def _is_moving(s: Record, ring: Record, i: int, limit2: float) -> Any:
    """Whether the eye moves, or cannot be seen, between samples i and i+1."""
    if (
        _speed2(s, ring, i) > limit2
        or ring[(i + 1) & s.mask].seen - ring[(i - 1) & s.mask].seen < 2
    ):
        return True
    if s.acceleration_deg_per_s2 == math.inf:
        return False
    change_mm = math.sqrt(_speed2(s, ring, i)) - math.sqrt(_speed2(s, ring, i - s.narrow))
    return abs(change_mm) * (s.rate_hz / s.narrow) ** 2 > s.acceleration_deg_per_s2 * s.mm_per_deg


@_inner
def _emit(s: Record, events: Record, kind: int, start_s: float, end_s: float) -> Record:
    event = events[s.emitted]
    s.emitted += 1
    event.kind, event.start_s, event.end_s = kind, start_s, end_s
    event.x = event.y = event.end_x = event.end_y = math.nan
    event.pupil_area = event.distance_mm = event.peak_deg_per_s = math.nan
    return event


@_inner
def _begin_fixation(s: Record, ring: Record, events: Record, start: int) -> None:
    before, here, last = ring[(start - 1) & s.mask], ring[start & s.mask], ring[s.cursor & s.mask]
    x, y = (
        (last.x - before.x) / (s.cursor - start + 1),
        (last.y - before.y) / (s.cursor - start + 1),
    )
    distance_mm = (last.distance - before.distance) / (last.distances - before.distances)
    if s.from_fixation:
        event = _emit(s, events, SACCADE, s.start_s, here.time_s)
        event.x, event.y, event.end_x, event.end_y = s.from_x, s.from_y, x, y
        event.distance_mm = distance_mm
        event.peak_deg_per_s = math.sqrt(s.peak / _limit2(s, 1.0, 0.0))
    depth_mm = distance_mm if distance_mm > 0 else s.stated_distance_mm
    ray_mm = math.sqrt(x * x + y * y + depth_mm * depth_mm)
    # The geometric mean of a degree's length along and across the line from the screen's centre.
    s.mm_per_deg = math.radians(ray_mm * math.sqrt(ray_mm / depth_mm))
    s.mode, s.start, s.start_s, s.cursor = _FIXATING, start, here.time_s, start
    s.before_seen_x, s.before_seen_y, s.before_seen = before.seen_x, before.seen_y, before.seen
    s.before_pupil, s.before_pupils = before.pupil, before.pupils
    s.before_distance, s.before_distances = before.distance, before.distances


@_inner
def _end_fixation(s: Record, ring: Record, events: Record, end: int) -> None:
    last = ring[end & s.mask]
    seen = last.seen - s.before_seen
    s.from_x, s.from_y = (
        (last.seen_x - s.before_seen_x) / seen,
        (last.seen_y - s.before_seen_y) / seen,
    )
    if seen >= s.min_fixation_s * s.rate_hz:
        event = _emit(s, events, FIXATION, s.start_s, last.time_s)
        event.x, event.y = s.from_x, s.from_y
        event.pupil_area = (last.pupil - s.before_pupil) / (last.pupils - s.before_pupils)
        event.distance_mm = (last.distance - s.before_distance) / (
            last.distances - s.before_distances
        )
    s.mode, s.from_fixation, s.start_s, s.calm = _MOVING, True, last.time_s, 0


@_inner
def _has_jumped(s: Record, ring: Record, i: int) -> Any:
    """Whether the eye is now elsewhere than it was up to sample i."""
    early = max(i - s.wide, s.start - 1)
    late = max(s.newest - s.wide, i)
    jump_mm = s.min_jump_deg * s.mm_per_deg
    limit2 = max(jump_mm * jump_mm, s.jump_noises * s.jump_noises * s.wide_noise)
    return _shift2(s, ring, early, i, late, s.newest) > limit2


@_inner
def _find_onset(s: Record, ring: Record, earliest: int) -> Any:
    """The last still sample before the fastest movement since `earliest`, or -1 if it is slow."""
    peak, s.peak = earliest, 0.0
    for i in range(earliest, s.newest):
        speed2 = _speed2(s, ring, i)
        if speed2 > s.peak:
            peak, s.peak = i, speed2
    s.cursor = peak
    if not _is_moving(s, ring, peak, _limit2(s, s.min_peak_deg_per_s, s.peak_noises)):
        return -1
    limit2 = _limit2(s, s.onset_deg_per_s, s.onset_noises)
    while peak > earliest and _is_moving(s, ring, peak - 1, limit2):
        peak -= 1
    return peak


@_inner
def _interrupt(s: Record, ring: Record, events: Record) -> None:
    """The eye, or the stream, has gone: end what was going on."""
    if s.mode == _FIXATING:
        earliest = min(max(s.start, s.newest - s.ahead), s.last_seen)
        onset = -1
        if earliest < s.newest and _has_jumped(s, ring, earliest):
            onset = _find_onset(s, ring, earliest)
        _end_fixation(s, ring, events, onset if 0 <= onset < s.last_seen else s.last_seen)
    s.mode = _UNSEEN


@_inner
def _end_loss(s: Record, events: Record, end_s: float, may_be_blink: bool) -> None:
    if not math.isnan(s.loss_start_s):
        is_blink = may_be_blink and end_s - s.loss_start_s <= s.max_blink_s
        _emit(s, events, BLINK if is_blink else LOST, s.loss_start_s, end_s)
    s.loss_start_s = math.nan


@_inner
def _end_stream(s: Record, ring: Record, events: Record, end_s: float) -> None:
    if s.mode != _UNSEEN:
        _interrupt(s, ring, events)
    _end_loss(s, events, end_s, np.bool_(False))
    s.first = s.newest + 1


@_inner
def _track_noise(s: Record, ring: Record) -> None:
    """Nudge each estimate towards the newest step, which makes it a running median."""
    wide2 = _step2(s, ring, s.newest - s.wide, s.wide)
    narrow2 = _step2(s, ring, s.newest - s.narrow, s.narrow)
    if s.noise_count == 0:
        s.wide_noise, s.narrow_noise = wide2, narrow2
    s.noise_count += 1
    gain = max(s.noise_gain, 4 / (s.noise_count + 4))
    up, down = 1 + gain, 1 / (1 + gain)
    s.wide_noise = max(_TINY_MM2, s.wide_noise * (up if wide2 > s.wide_noise else down))
    s.narrow_noise = max(_TINY_MM2, s.narrow_noise * (up if narrow2 > s.narrow_noise else down))


@njit(cache=True, error_model="numpy", _nrt=False)
def advance(states: Record, ring: Record, gaze: Record, events: Record, ends: bool) -> Any:
    """Take samples until they, or the room for events, run out. Returns how many were taken.

    With `ends`, the stream stops after the last of them.
    """
    s = states[0]
    s.emitted = 0
    for taken in range(len(gaze)):
        if s.emitted + 8 > len(events):
            return taken
        sample, last = gaze[taken], ring[s.newest & s.mask]
        time_s = sample.time_s
        if s.newest >= s.first:
            time_s = time_s if time_s > last.time_s else last.time_s
            if time_s - last.time_s > s.longest_step_s:
                due_s = last.time_s + 1 / s.rate_hz
                _end_stream(s, ring, events, due_s)
                _emit(s, events, GAP, due_s, time_s)

        x_px, y_px = sample.x_px - s.centre_x_px, sample.y_px - s.centre_y_px
        reach = 2 * MAX_OFF_SCREEN
        seen = abs(x_px) <= reach * s.centre_x_px and abs(y_px) <= reach * s.centre_y_px
        s.newest += 1
        slot = ring[s.newest & s.mask]
        if seen:
            s.x, s.y = x_px * s.mm_per_px_x, y_px * s.mm_per_px_y
        has_pupil = seen and 0 < sample.pupil_area < math.inf
        has_distance = seen and 0 < sample.distance_mm < math.inf
        slot.time_s, slot.x, slot.y = time_s, last.x + s.x, last.y + s.y
        slot.seen_x, slot.seen_y = last.seen_x + seen * s.x, last.seen_y + seen * s.y
        slot.seen = last.seen + seen
        slot.pupil = last.pupil + (sample.pupil_area if has_pupil else 0.0)
        slot.pupils = last.pupils + has_pupil
        slot.distance = last.distance + (sample.distance_mm if has_distance else 0.0)
        slot.distances = last.distances + has_distance

        if not seen:
            if math.isnan(s.loss_start_s):
                s.loss_start_s = time_s
            if s.mode != _UNSEEN and s.newest - s.last_seen > s.dropout:
                _interrupt(s, ring, events)
        else:
            if s.mode == _UNSEEN:
                _end_loss(s, events, time_s, s.last_seen >= s.first)
                s.mode, s.from_fixation, s.calm = _MOVING, False, 0
                s.first = s.cursor = s.newest
            s.last_seen, s.loss_start_s = s.newest, math.nan
            oldest = s.newest - 2 * s.wide
            if oldest >= s.first and slot.seen - ring[oldest & s.mask].seen == 2 * s.wide:
                _track_noise(s, ring)

        if s.mode == _FIXATING:
            earliest = s.newest - s.ahead
            if earliest >= s.cursor and _has_jumped(s, ring, earliest):
                onset = _find_onset(s, ring, earliest)
                if onset == earliest:
                    _end_fixation(s, ring, events, onset)
                else:
                    s.cursor = onset if onset > 0 else earliest + s.narrow
        while s.mode == _MOVING and s.cursor + s.narrow <= s.newest:
            s.peak = max(s.peak, _speed2(s, ring, s.cursor))
            moving = _is_moving(s, ring, s.cursor, _limit2(s, s.settle_deg_per_s, s.settle_noises))
            s.calm = 0 if moving else s.calm + 1
            s.cursor += 1
            if s.calm >= s.settle:
                _begin_fixation(s, ring, events, s.cursor - s.calm)
    if ends:
        _end_stream(s, ring, events, ring[s.newest & s.mask].time_s)
    return len(gaze)
