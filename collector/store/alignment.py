"""Puts a journal's gaze and sound on the session's clock, by fits over the whole session."""

from __future__ import annotations

import itertools
from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from collector.store.hdf5 import Records, to_records
from collector.store.journal import Journal, open_journal
from collector.store.story import Story
from devices.clock import ClockFit, fit_clock
from protocols.geometry import Floats
from protocols.samples import RawGaze, Sound
from protocols.streams import (
    GAZE_KIND,
    SOUND_KIND,
    SOUND_RATE_HZ,
    STAMPED_GAZE,
    SoundBlock,
    unpack_gaze,
)

_PACKETS_AT_ONCE = 4096
_LAST_BLOCK_WITHIN_S = 10.0


class GazeAlignment:
    def __init__(self, journal: Journal, latency_s: float) -> None:
        self._journal = journal
        self._latency_s = latency_s
        ends: dict[str, bytearray] = defaultdict(bytearray)
        times: dict[str, array[float]] = defaultdict(lambda: array("d"))
        # Of each packet: its first sample's live time, and its last sample's device time.
        stamps = f"substr(payload, 1, 8), substr(payload, {8 - STAMPED_GAZE.itemsize}, 8)"
        columns = f"source, time_s, arrived_s, {stamps}"
        for source, received_s, arrived_s, first, last in journal.select(columns, GAZE_KIND):
            times[source].extend((received_s, arrived_s))
            ends[source] += first + last
        self.fits: dict[str, ClockFit] = {}
        delays_s = [np.zeros(0)]
        for source in times:
            received_s, arrived_s = np.reshape(times[source], (-1, 2)).T
            first_s, last_device_s = np.frombuffer(ends[source], "<f8").reshape(-1, 2).T
            self.fits[source] = fit_clock(last_device_s, received_s)
            delays_s.append(arrived_s - first_s - latency_s)
        self.delays_s: Floats = np.concatenate(delays_s)
        """For the oldest sample of each packet, the time that it took to reach the recorder."""

    def blocks(self) -> Iterator[RawGaze]:
        """Every sample, once and in order, with its time from the fit."""
        latest_s = -np.inf
        observed: dict[str, int] = defaultdict(int)
        rows = self._journal.select("source, payload", GAZE_KIND)
        for source, run in itertools.groupby(rows, key=lambda row: row[0]):
            while payloads := [row[1] for row in itertools.islice(run, _PACKETS_AT_ONCE)]:
                block = unpack_gaze(b"".join(payloads)).copy()
                counts = np.array([len(payload) for payload in payloads]) // STAMPED_GAZE.itemsize
                packet = np.repeat(observed[source] + np.arange(len(payloads)), counts)
                observed[source] += len(payloads)
                time_s = self.fits[source].to_local(block["device_time_s"], packet)
                block["time_s"] = np.maximum.accumulate(
                    np.maximum(time_s - self._latency_s, latest_s)
                )
                latest_s = block["time_s"][-1]
                yield block


def dictation_blocks(
    journal: Journal, reading_id: str, start_s: float, end_s: float
) -> list[tuple[str, SoundBlock]]:
    """The blocks that hold a reading's sound, each with its source."""
    packets = journal.packets(SOUND_KIND, start_s, end_s + _LAST_BLOCK_WITHIN_S)
    blocks = ((packet.source, SoundBlock.unpack(packet.payload)) for packet in packets)
    return [(s, b) for s, b in blocks if b.reading_id == reading_id and len(b.sound)]


def join_sound(blocks: list[tuple[str, SoundBlock]]) -> Sound:
    """Zeros stand where a microphone that had failed gave nothing."""
    sound = np.zeros(max((b.position + len(b.sound) for _, b in blocks), default=0), np.int16)
    for _, block in blocks:
        sound[block.position : block.position + len(block.sound)] = block.sound
    return sound


def journalled_sound(path: Path, reading_id: str) -> Sound:
    """As much of a reading's sound as a running session has put on the disk."""
    with open_journal(path) as journal:
        reading = Story.of(journal).readings.get(reading_id)
        span = reading and reading.span_of(["dictation"])
        return join_sound(dictation_blocks(journal, reading_id, *span) if span else [])


@dataclass(frozen=True)
class AlignedSound:
    sound: Sound
    clock: Records
    """The reading's time at known samples, between which time runs evenly."""
    heard_s: float

    def timestamp_of(self, sound_s: float) -> float:
        return float(
            np.interp(sound_s * SOUND_RATE_HZ, self.clock["sample"], self.clock["timestamp"])
        )


class SoundAlignment:
    def __init__(self, journal: Journal, latency_s: float) -> None:
        self._journal = journal
        self._latency_s = latency_s
        ticks: dict[str, array[float]] = defaultdict(lambda: array("d"))
        for packet in journal.packets(SOUND_KIND):
            known = ticks[packet.source]
            captured = SoundBlock.unpack(packet.payload).captured
            # A dictation opens with blocks that have already ticked the clock once.
            if not known or captured > known[-2]:
                known.extend((captured, packet.time_s))
        self._captured: dict[str, NDArray[np.float64]] = {}
        self.fits: dict[str, ClockFit] = {}
        for source, known in ticks.items():
            self._captured[source], received_s = np.reshape(known, (-1, 2)).T
            self.fits[source] = fit_clock(self._captured[source] / SOUND_RATE_HZ, received_s)

    def dictation(
        self, reading_id: str, start_s: float, end_s: float, zero_s: float
    ) -> AlignedSound | None:
        blocks = dictation_blocks(self._journal, reading_id, start_s, end_s)
        if not blocks:
            return None
        samples, times_s = [], []
        for source, run in itertools.groupby(blocks, key=lambda pair: pair[0]):
            position, length, captured = np.array(
                [(b.position, len(b.sound), b.captured) for _, b in run]
            ).T
            tick = np.searchsorted(self._captured[source], captured)
            ends_s = self.fits[source].to_local(captured / SOUND_RATE_HZ, tick)
            samples += [position[0], *(position + length)]
            times_s += [ends_s[0] - length[0] / SOUND_RATE_HZ, *ends_s]
        if samples[0]:
            samples, times_s = [0, *samples], [times_s[0] - samples[0] / SOUND_RATE_HZ, *times_s]
        timestamps = np.maximum.accumulate(times_s) - self._latency_s - zero_s
        clock = to_records({"sample": np.maximum.accumulate(samples), "timestamp": timestamps})
        heard_s = sum(len(block.sound) for _, block in blocks) / SOUND_RATE_HZ
        return AlignedSound(join_sound(blocks), clock, heard_s)
