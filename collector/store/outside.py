"""Stores the streams of other LSL tools, under `/streams/outside/<number>`."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import h5py
import numpy as np

from collector.store import hdf5
from collector.store.journal import Journal
from protocols.events import OutsideStreamOpened
from protocols.streams import OUTSIDE_KIND, OutsideChunk

_VALUE_TYPES = {"double64": "float64", "string": "S1"}
_CHUNKS_AT_ONCE = 256


def add_outside_streams(
    file: h5py.File, journal: Journal, opened: list[OutsideStreamOpened]
) -> None:
    """A stream that was lost and came back is stored once for each time, as it may have changed."""
    for number, stream in enumerate(opened, 1):
        end_s = next((o.time_s for o in opened[number:] if o.name == stream.name), np.inf)
        group = file.create_group(f"streams/outside/{number}")
        hdf5.write_text(group, "name", stream.name)
        hdf5.write_text(group, "header", stream.header_xml)

        def chunks(
            stream: OutsideStreamOpened = stream, end_s: float = end_s
        ) -> Iterator[OutsideChunk]:
            packets = journal.packets(OUTSIDE_KIND, stream.time_s, end_s)
            unpacked = (OutsideChunk.unpack(packet.payload) for packet in packets)
            return (chunk for chunk in unpacked if chunk.name == stream.name)

        value_type = np.dtype(_VALUE_TYPES.get(stream.format, stream.format))
        if stream.format == "string":
            value_type = max((chunk.values.dtype for chunk in chunks()), default=value_type)
        row = np.dtype(
            [
                ("time_s", "<f8"),
                ("device_time_s", "<f8"),
                ("values", value_type, (stream.channel_count,)),
            ]
        )
        hdf5.write_long_table(group, "samples", row, _blocks(chunks(), row))


def _blocks(chunks: Iterator[OutsideChunk], row: np.dtype[np.void]) -> Iterator[hdf5.Records]:
    while some := list(itertools.islice(chunks, _CHUNKS_AT_ONCE)):
        block = np.empty(sum(len(chunk.times_s) for chunk in some), row)
        block["device_time_s"] = np.concatenate([chunk.times_s for chunk in some])
        block["time_s"] = np.concatenate([chunk.times_s + chunk.offset_s for chunk in some])
        block["values"] = np.concatenate([chunk.values for chunk in some])
        yield block
