"""Reads tokens from the encoded sound, and tells how well any other tokens would fit it."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from devices.speech.parakeet.network import Network, Rows

Tokens = tuple[int, ...]

# A way that is less likely than the best by this much, as a log, is not followed.
_READING_BEAM = 3.0
_DURATION_BEAM = 1.5
_JUDGING_BEAM = 5.0
_MOST_WAYS = 12
_MOST_TOKENS_IN_A_FRAME = 4


class Step(NamedTuple):
    """A token as it was read."""

    token: int
    waited_from: int
    """The frame that the token before it led to."""
    frame: int
    duration: int
    token_log_p: Rows
    """Of every token that could have stood here."""


class _Way(NamedTuple):
    """One reading of the sound up to some frame."""

    log_p: float
    steps: tuple[Step, ...]


class Decoder:
    """One phrase. What the network has said of it is kept, as rival texts share most of that."""

    def __init__(self, network: Network, frames: Rows) -> None:
        self._network = network
        self._frames = frames
        self._predicted: dict[Tokens, tuple[Rows, Rows]] = {}
        self._predicted[()] = network.predict(network.blank, network.first_state)
        self._joined: dict[tuple[Tokens, int], tuple[Rows, Rows]] = {}

    def read(self, costs: Rows) -> Sequence[Step]:
        """The likeliest tokens, by beam search. `costs` are added to the log chances."""
        ways: dict[tuple[int, Tokens], _Way] = {(0, ()): _Way(0.0, ())}
        while unfinished := [place for place in ways if place[0] < len(self._frames)]:
            # The way that is furthest behind goes first, so that ways to one place are added up.
            frame, text = min(unfinished, key=lambda place: (place[0], len(place[1])))
            best = max(way.log_p for way in ways.values())
            if (way := ways.pop((frame, text))).log_p < best - _READING_BEAM:
                continue
            for place, onward in self._onward(frame, text, way, costs):
                if other := ways.get(place):
                    likelier = max(onward, other, key=lambda each: each.log_p)
                    onward = _Way(float(np.logaddexp(onward.log_p, other.log_p)), likelier.steps)
                ways[place] = onward
            ways = dict(heapq.nlargest(_MOST_WAYS, ways.items(), key=lambda each: each[1].log_p))
        return max(ways.values(), key=lambda way: way.log_p).steps

    def _onward(
        self, frame: int, text: Tokens, way: _Way, costs: Rows
    ) -> Iterator[tuple[tuple[int, Tokens], _Way]]:
        token_log_p, duration_log_p = self._chances(text, frame)
        allowed = token_log_p + costs
        waited_from = way.steps[-1].frame + way.steps[-1].duration if way.steps else 0
        latest = way.steps[-_MOST_TOKENS_IN_A_FRAME:]
        is_full = sum(step.frame == frame for step in latest) == _MOST_TOKENS_IN_A_FRAME
        for token in _near_the_best(allowed, _READING_BEAM):
            for at in _near_the_best(duration_log_p, _DURATION_BEAM):
                log_p = way.log_p + allowed.item(token) + duration_log_p.item(at)
                is_blank = token == self._network.blank
                duration = max(self._network.durations[at], is_blank or is_full)
                reached = min(frame + duration, len(self._frames))
                if is_blank:
                    yield (reached, text), _Way(log_p, way.steps)
                else:
                    step = Step(token, waited_from, frame, duration, token_log_p)
                    yield (reached, (*text, token)), _Way(log_p, (*way.steps, step))

    def log_p(
        self, text: Tokens, frame: int, more: Sequence[int], ends: bool, floor: float = -math.inf
    ) -> float:
        """The log chance that `more` follows `text` from a frame on, summed over its timings.

        With `ends`, nothing may come after it. Below `floor`, the answer is −∞.
        """
        blank, last = self._network.blank, len(self._frames)
        waiting = {frame: 0.0}
        for token in (*more, *[blank] * ends):
            written: dict[int, float] = {}
            while waiting:
                so_far = waiting.pop(at := min(waiting))
                if so_far < max(floor, max(written.values(), default=floor) - _JUDGING_BEAM):
                    continue
                if at == last:
                    if token == blank:
                        _add(written, last, so_far)
                    continue
                token_log_p, duration_log_p = self._chances(text, at)
                for duration, log_p in zip(
                    self._network.durations, (duration_log_p + so_far).tolist(), strict=True
                ):
                    if token != blank:
                        _add(written, min(at + duration, last), log_p + token_log_p.item(token))
                    _add(waiting, min(at + max(duration, 1), last), log_p + token_log_p.item(blank))
            least = max(floor, max(written.values(), default=floor) - _JUDGING_BEAM)
            waiting = {at: log_p for at, log_p in written.items() if log_p >= least}
            if not waiting:
                return -math.inf
            text = (*text, token)
        return float(np.logaddexp.reduce(list(waiting.values())))

    def _chances(self, text: Tokens, frame: int) -> tuple[Rows, Rows]:
        if (text, frame) not in self._joined:
            if text not in self._predicted:
                _, state = self._predicted[text[:-1]]
                self._predicted[text] = self._network.predict(text[-1], state)
            prediction, _ = self._predicted[text]
            self._joined[text, frame] = self._network.join(self._frames[frame], prediction)
        return self._joined[text, frame]


def _near_the_best(log_ps: Rows, beam: float) -> list[int]:
    return list(np.flatnonzero(log_ps >= log_ps.max() - beam).tolist())


def _add(sums: dict[int, float], frame: int, log_p: float) -> None:
    sums[frame] = float(np.logaddexp(sums[frame], log_p)) if frame in sums else log_p
